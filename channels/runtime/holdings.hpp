#pragma once

#include <filesystem>
#include <vector>

#include "channels/definition.hpp"
#include "engine/support/log.hpp"

namespace levity {

/// DestinationContext::folder for a queue.
std::filesystem::path folder_of(const std::filesystem::path& data, QueueId queue);

/// Throws Fault if a destination holds messages, such as an open batch, and the configuration has nothing that would
/// pass them on. Warns if what would is paused or disabled.
void check_holdings(const Configuration& configuration, const std::vector<Queue>& queues, const Log& log);

}  // namespace levity
