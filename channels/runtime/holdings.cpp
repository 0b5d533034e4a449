#include "channels/runtime/holdings.hpp"

#include <fmt/format.h>

#include <map>
#include <string>

#include "channels/runtime/queue_plan.hpp"

namespace levity {
namespace {

/// For each queue whose destination passes on what it holds: whether that runs.
std::map<std::string, bool> holders_in(const Configuration& configuration) {
  std::map<std::string, bool> holders;
  for (const ChannelDefinition& channel : configuration.channels) {
    for (const DestinationDefinition& destination : channel.destinations) {
      if (destination.factory.holds_messages) {
        holders[channel.queue_of(destination)] =
            channel.enabled && !channel.paused && destination.enabled && !destination.paused;
      }
    }
  }
  return holders;
}

std::string refusal(const std::string& name, const std::filesystem::path& data) {
  return fmt::format(
      "{0} has an open batch, but is no longer configured with `batch`.\n"
      "  to close the batch:  put it back with `batch: {{count: 1}}`, and start once\n"
      "  if it was renamed:   levity queue rename {1} {2}/NEW-NAME --data {3}\n"
      "  if its channel was:  levity queue rename {2} NEW-NAME --data {3}",
      name, shell_word(name), shell_word(name.substr(0, name.find('/'))), shell_word(data.string()));
}

}  // namespace

std::filesystem::path folder_of(const std::filesystem::path& data, QueueId queue) {
  return data / "destinations" / std::to_string(queue);
}

void check_holdings(const Configuration& configuration, const std::vector<Queue>& queues, const Log& log) {
  const std::map<std::string, bool> holders = holders_in(configuration);
  std::vector<std::string> refusals;
  for (const Queue& queue : queues) {
    if (!std::filesystem::exists(folder_of(configuration.data, queue.id) / kHoldingMark)) {
      continue;
    }
    if (const auto holder = holders.find(queue.name); holder == holders.end()) {
      refusals.push_back(refusal(queue.name, configuration.data));
    } else if (!holder->second) {
      log.about(queue.name).warn("it has an open batch, which cannot close while it is paused or disabled");
    }
  }
  if (!refusals.empty()) {
    throw Fault(fmt::to_string(fmt::join(refusals, "\n")));
  }
}

}  // namespace levity
