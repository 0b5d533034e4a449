#include "engine/store/queues.hpp"

#include <fmt/format.h>

#include <iterator>
#include <sstream>

#include "engine/fault.hpp"
#include "engine/store/schema.hpp"

namespace levity::sqlite {
namespace {

constexpr std::size_t kMostJobs = 512;
constexpr std::size_t kMostJobBytes = 512 * kKiB;
constexpr std::size_t kMostListed = 256;

#define LEVITY_OUTCOME_COLUMNS                                                                                  \
  "message, queue, sequence, input, inputs, output, outputs, status, config, attempts, refusals, first_tried, " \
  "last_tried, code, cause, detail"

/// A ticket of a channel (?2) that its destination (?1) will get, if it is late enough. A request's is never that.
#define LEVITY_BOUND_FOR_IT \
  "queue = ?2 AND (only = ?1 OR (only = 0 AND (SELECT meta ->> 'request' FROM message WHERE id = message) IS NULL))"

/// The tickets that a queue waits for: its own (?1), and those of its channel later than ?3 that it will get.
#define LEVITY_WAITING "FROM ticket WHERE queue = ?1 OR (sequence > ?3 AND " LEVITY_BOUND_FOR_IT ")"

/// A part that has no output of its own went out as the message came in.
Bytes sent_for(Database& database, const Outcome& outcome, const Bytes& came_in) {
  const Part& part = outcome.part;
  Query row = database.query(
      "SELECT content FROM outcome JOIN output USING (message, digest) WHERE message = ? AND queue = ? "
      "AND sequence = ? AND input = ? AND inputs = ? AND output = ? AND outputs = ?",
      outcome.message, outcome.queue, outcome.sequence, part.input, part.inputs, part.output, part.outputs);
  return row.next() ? share(row.text(0)) : came_in;
}

Outcome outcome_in(const Query& row) {
  const auto count = [&](int column) { return row.integer<std::uint32_t>(column); };
  return {.message = row.integer<MessageId>(0),
          .queue = row.integer(1),
          .sequence = row.integer<Sequence>(2),
          .part = {count(3), count(4), count(5), count(6)},
          .status = status_named(row.text(7)),
          .config = row.integer<ConfigVersion>(8),
          .attempts = count(9),
          .refusals = count(10),
          .first_tried = row.time(11),
          .last_tried = row.time(12),
          .code = row.text(13),
          .cause = row.text(14),
          .detail = row.text(15)};
}

std::vector<std::uint32_t> share_in(const std::string& text) {
  if (text.empty()) {
    return {};
  }
  std::istringstream numbers(text);
  return {std::istream_iterator<std::uint32_t>(numbers), {}};
}

bool is_destination(const std::string& name) { return name.find('/') != std::string::npos; }

QueueId channel_of(Database& database, const Queue& queue) {
  return database.number("SELECT id FROM queue WHERE name = ?", queue.name.substr(0, queue.name.find('/')));
}

/// Gives a destination that is about to close tickets of its own for what its channel has not passed on yet.
void claim_from_channel(Database& database, const Queue& queue) {
  const QueueId channel = channel_of(database, queue);
  database.run(
      "INSERT INTO ticket SELECT ?1, ?3 - 1, sequence, message, '', 0, 0 FROM ticket "
      "WHERE sequence > (SELECT since FROM queue WHERE id = ?1) AND " LEVITY_BOUND_FOR_IT,
      queue.id, channel, queue.first_lane);
  database.run("DELETE FROM ticket WHERE queue = ? AND only = ?", channel, queue.id);
}

/// Fills the table `chosen` with the tickets to set aside.
void choose(Database& database, const Queue& queue, Extent extent) {
  if (extent == Extent::kHeadOfEachLane) {
    database.run(
        "INSERT INTO chosen "
        "SELECT queue, lane, min(sequence), message, only FROM ticket WHERE queue = ? GROUP BY lane",
        queue.id);
    return;
  }
  database.run("INSERT INTO chosen SELECT queue, lane, sequence, message, only " LEVITY_WAITING, queue.id,
               channel_of(database, queue), queue.since);
  // The channel keeps its tickets for its other destinations, and must not pass them to this one.
  database.run("UPDATE queue SET since = (SELECT last_sequence FROM store) WHERE id = ? AND since IS NOT NULL",
               queue.id);
}

void check_new_name(const std::string& old_name, const std::string& name) {
  const auto prefix = [](const std::string& whole) { return whole.substr(0, whole.rfind('/') + 1); };
  if (prefix(name) != prefix(old_name) || name == prefix(name) || name == old_name) {
    throw Fault(
        "a channel's queue can take another channel's name, and a destination's another name in its own channel");
  }
}

}  // namespace

std::vector<Job> read_jobs(Database& database, LaneKey lane, Sequence after, Sequence through) {
  std::vector<Job> jobs;
  Query rows = database.query(
      "SELECT sequence, message, share, inputs, only, received, meta, content FROM ticket JOIN message ON id = message "
      "WHERE queue = ? AND lane = ? AND sequence > ? AND sequence <= ? ORDER BY sequence",
      lane.queue, lane.lane, after, through);
  for (std::size_t bytes = 0; jobs.size() < kMostJobs && bytes < kMostJobBytes && rows.next();) {
    const auto id = rows.integer<MessageId>(1);
    Job& job = jobs.emplace_back(
        Ticket{lane, rows.integer<Sequence>(0), id, share_in(rows.text(2)), rows.integer<std::uint32_t>(3),
               rows.integer(4)},
        std::make_shared<const Received>(id, rows.time(5), pairs_from_json(rows.text(6)), share(rows.text(7))));
    bytes += job.message->content->size();
    for (Query earlier = database.query("SELECT " LEVITY_OUTCOME_COLUMNS
                                        " FROM outcome WHERE message = ? AND queue = ? ORDER BY sequence",
                                        id, lane.queue);
         earlier.next();) {
      Outcome& outcome = job.earlier.emplace_back(outcome_in(earlier));
      if (outcome.status == Status::kDelivered) {
        outcome.sent = sent_for(database, outcome, job.message->content);
        bytes += outcome.sent->size();
      }
    }
  }
  return jobs;
}

std::vector<Queue> list_queues(Database& database) {
  std::vector<Queue> queues;
  for (Query rows = database.query("SELECT id, name, since, ordering, first_lane FROM queue ORDER BY name");
       rows.next();) {
    queues.push_back({rows.integer(0), rows.text(1),
                      rows.is_null(2) ? std::nullopt : std::optional(rows.integer<Sequence>(2)), rows.text(3),
                      rows.integer<std::uint32_t>(4)});
  }
  return queues;
}

void save_queues(Database& database, std::vector<Queue>& queues) {
  database.transaction([&] {
    for (Queue& queue : queues) {
      if (queue.id != 0 && !queue.since && is_destination(queue.name)) {
        claim_from_channel(database, queue);
      }
      database.run("INSERT OR REPLACE INTO queue VALUES (nullif(?, 0), ?, ?, ?, ?)", queue.id, queue.name, queue.since,
                   queue.ordering, queue.first_lane);
      queue.id = database.number("SELECT last_insert_rowid()");
    }
  });
}

std::vector<LaneBacklog> list_backlog(Database& database, QueueId queue) {
  // One seek per lane, from the highest down, however long the backlog is.
  std::vector<LaneBacklog> lanes;
  while (true) {
    Query row = database.query(
        "SELECT lane, sequence FROM ticket WHERE queue = ? AND lane < ? ORDER BY lane DESC, sequence DESC LIMIT 1",
        queue, lanes.empty() ? UINT32_MAX : lanes.front().lane);
    if (!row.next()) {
      return lanes;
    }
    lanes.insert(lanes.begin(), {row.integer<std::uint32_t>(0), row.integer<Sequence>(1)});
  }
}

std::uint64_t count_waiting(Database& database, const Queue& queue) {
  return static_cast<std::uint64_t>(database.number("SELECT count(DISTINCT sequence) " LEVITY_WAITING, queue.id,
                                                    channel_of(database, queue), queue.since));
}

std::uint64_t count_set_aside(Database& database, QueueId queue) {
  return static_cast<std::uint64_t>(
      database.number("SELECT count(DISTINCT message) FROM outcome WHERE queue = ? AND status = 'set aside'", queue));
}

std::vector<Outcome> list_set_aside(Database& database, QueueId queue, MessageId after) {
  std::vector<Outcome> outcomes;
  for (Query rows = database.query("SELECT " LEVITY_OUTCOME_COLUMNS " FROM outcome "
                                   "WHERE queue = ? AND status = 'set aside' AND message > ? ORDER BY message",
                                   queue, after);
       rows.next();) {
    Outcome outcome = outcome_in(rows);
    if (outcomes.size() >= kMostListed && outcome.message != outcomes.back().message) {
      break;
    }
    outcomes.push_back(std::move(outcome));
  }
  return outcomes;
}

std::uint64_t set_aside(Database& database, const Queue& queue, Extent extent, Time now) {
  database.script("DROP TABLE IF EXISTS temp.chosen; CREATE TEMP TABLE chosen (queue, lane, sequence, message, only)");
  database.transaction([&] {
    choose(database, queue, extent);
    // Lanes go on to pass these messages, which a copy of the database from before now must not believe.
    database.run("UPDATE store SET commits = commits + 1");
    database.run(
        "UPDATE outcome SET status = 'superseded' "
        "WHERE queue = ? AND status = 'waiting' AND message IN (SELECT message FROM chosen)",
        queue.id);
    database.run(
        "INSERT OR REPLACE INTO outcome "
        "(message, queue, sequence, input, inputs, output, outputs, status, first_tried, last_tried, cause) "
        "SELECT message, iif(only = 0, ?1, only), sequence, 0, 0, 0, 0, 'set aside', ?2, ?2, 'set aside by command' "
        "FROM chosen",
        queue.id, now);
    database.run(
        "DELETE FROM ticket "
        "WHERE (queue, lane, sequence) IN (SELECT queue, lane, sequence FROM chosen WHERE ? IN (queue, only))",
        queue.id);
  });
  return static_cast<std::uint64_t>(database.number("SELECT count(DISTINCT sequence) FROM chosen"));
}

std::uint64_t retry_set_aside(Database& database, const Queue& queue) {
  const std::uint64_t count = count_set_aside(database, queue.id);
  database.transaction([&] {
    database.run(
        "INSERT INTO ticket "
        "SELECT ?2, 0, (SELECT last_sequence FROM store) + row_number() OVER (ORDER BY message), message, '', 0, ?3 "
        "FROM outcome WHERE queue = ?1 AND status = 'set aside' GROUP BY message",
        queue.id, channel_of(database, queue), is_destination(queue.name) ? queue.id : 0);
    database.run("UPDATE store SET last_sequence = last_sequence + ?", count);
    database.run("UPDATE outcome SET status = 'retried' WHERE queue = ? AND status = 'set aside'", queue.id);
  });
  return count;
}

void rename_queue(Database& database, const Queue& queue, const std::string& name) {
  check_new_name(queue.name, name);
  database.transaction([&] {
    for (const Queue& other : list_queues(database)) {
      if (other.name != name && !other.name.starts_with(name + '/')) {
        continue;
      }
      if (count_waiting(database, other) + count_set_aside(database, other.id) > 0) {
        throw Fault(fmt::format("the queue {} has messages of its own", other.name));
      }
      // It keeps its history under a name that no configuration can have.
      database.run("UPDATE queue SET name = name || ' #' || id, since = NULL WHERE id = ?", other.id);
    }
    database.run(
        "UPDATE queue SET name = ?2 || substr(name, length(?1) + 1) "
        "WHERE name = ?1 OR substr(name, 1, length(?1) + 1) = ?1 || '/'",
        queue.name, name);
  });
}

}  // namespace levity::sqlite
