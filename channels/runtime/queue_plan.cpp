#include "channels/runtime/queue_plan.hpp"

#include <fmt/format.h>

#include <set>
#include <utility>

namespace levity {
namespace {

/// More than a destination can have lanes.
constexpr std::uint32_t kLanesPerOrdering = 1000;

std::string shell_word(const std::string& text) {
  std::string quoted;
  for (const char c : text) {
    quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  }
  return text.find_first_of(" \t'\"\\$`&;|<>()*?[]#~!") == std::string::npos ? text : "'" + quoted + "'";
}

std::string refusal(const Queue& queue, std::uint64_t waiting, const Configuration& configuration) {
  return fmt::format(
      "{0} is no longer configured, but its queue still has {1} waiting. Put it back until it has drained, or:\n"
      "  if it was renamed:  levity queue rename {2} NEW-NAME --data {3}\n"
      "  if it is gone:      levity queue set-aside {2} --data {3}",
      queue.name, waiting, shell_word(queue.name), shell_word(configuration.data.string()));
}

}  // namespace

std::map<std::string, Queue> plan_queues(const Configuration& configuration, Store& store) {
  std::map<std::string, Queue> queues;
  for (const Queue& queue : store.queues()) {
    queues[queue.name] = queue;
  }
  const auto before = queues;
  std::set<std::string> configured;
  const auto configure = [&](const std::string& name, bool open, const std::string& ordering) {
    configured.insert(name);
    Queue& queue = queues[name];
    queue.name = name;
    queue.since = open ? std::optional(queue.since.value_or(store.last_sequence())) : std::nullopt;
    if (std::exchange(queue.ordering, ordering) != ordering && queue.id != 0) {
      queue.first_lane += kLanesPerOrdering;
    }
  };
  for (const ChannelDefinition& channel : configuration.channels) {
    configure(channel.name, true, "");
    for (const DestinationDefinition& destination : channel.destinations) {
      configure(channel.queue_of(destination), destination.enabled, destination.ordering);
    }
  }

  std::vector<std::string> refusals;
  std::vector<Queue> changed;
  for (auto& [name, queue] : queues) {
    if (!configured.contains(name)) {
      if (const std::uint64_t waiting = store.waiting(queue); waiting > 0) {
        refusals.push_back(refusal(queue, waiting, configuration));
      }
      queue.since.reset();
    }
    if (queue.id == 0 || queue != before.at(name)) {
      changed.push_back(queue);
    }
  }
  if (!refusals.empty()) {
    throw Fault(fmt::to_string(fmt::join(refusals, "\n")));
  }
  store.save(changed);
  for (const Queue& queue : changed) {
    queues[queue.name] = queue;
  }
  return queues;
}

}  // namespace levity
