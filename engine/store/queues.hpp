#pragma once

#include <vector>

#include "engine/store/database.hpp"
#include "engine/store/store.hpp"

/// The SQL for reading and managing queues. Store states the contracts.
namespace levity::sqlite {

std::vector<Job> read_jobs(Database& database, LaneKey lane, Sequence after, Sequence through);

std::vector<Queue> list_queues(Database& database);
void save_queues(Database& database, std::vector<Queue>& queues);
std::vector<LaneBacklog> list_backlog(Database& database, QueueId queue);
std::uint64_t count_waiting(Database& database, const Queue& queue);
std::uint64_t count_set_aside(Database& database, QueueId queue);

/// The set-aside outcomes of the next few messages later than `after`, without what was sent. It gives a few at a
/// time because the write-ahead log grows for as long as a read is open.
std::vector<Outcome> list_set_aside(Database& database, QueueId queue, MessageId after);

std::uint64_t set_aside(Database& database, const Queue& queue, Extent extent, Time now);
/// Draws sequences from the store's counter.
std::uint64_t retry_set_aside(Database& database, const Queue& queue);
void rename_queue(Database& database, const Queue& queue, const std::string& name);

}  // namespace levity::sqlite
