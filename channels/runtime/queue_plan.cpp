#include "channels/runtime/queue_plan.hpp"

#include <fmt/format.h>

#include <set>
#include <vector>

namespace levity {
namespace {

/// More than a destination can have lanes.
constexpr std::uint32_t kLanesPerOrdering = 1000;

/// The store's queues, changed in memory until they fit a configuration.
class Plan {
 public:
  explicit Plan(Store& store) : store_(store) {
    for (const Queue& queue : store.queues()) {
      stored_[queue.name] = queue;
    }
    queues_ = stored_;
  }

  void add(const ChannelDefinition& channel) {
    Queue& own = configure(channel.name);
    open(own);
    for (const DestinationDefinition& destination : channel.destinations) {
      Queue& queue = configure(channel.queue_of(destination));
      // The store needs a spare lane for what a closing queue still has with its channel.
      const bool claims = queue.since && !destination.enabled && !store_.backlog(own.id).empty();
      if (queue.id != 0 && (claims || queue.ordering != destination.ordering)) {
        queue.first_lane += kLanesPerOrdering;
      }
      queue.ordering = destination.ordering;
      if (destination.enabled) {
        open(queue);
      } else {
        queue.since.reset();
      }
    }
  }

  /// Closes the queues that are not configured. Returns what to tell the user about each that is not empty.
  std::vector<std::string> close_the_rest(const std::filesystem::path& data) {
    std::vector<std::string> refusals;
    for (auto& [name, queue] : queues_) {
      if (configured_.contains(name)) {
        continue;
      }
      if (const std::uint64_t waiting = store_.waiting(queue); waiting > 0) {
        refusals.push_back(refusal(name, waiting, data));
      }
      queue.since.reset();
    }
    return refusals;
  }

  std::map<std::string, Queue> save() {
    std::vector<Queue> changed;
    for (const auto& [name, queue] : queues_) {
      if (queue.id == 0 || queue != stored_.at(name)) {
        changed.push_back(queue);
      }
    }
    store_.save(changed);
    for (const Queue& queue : changed) {
      queues_[queue.name] = queue;
    }
    return queues_;
  }

 private:
  Queue& configure(const std::string& name) {
    configured_.insert(name);
    Queue& queue = queues_[name];
    queue.name = name;
    return queue;
  }

  /// What was retried after the last message came in counts as new, because it may have lacked just this destination.
  void open(Queue& queue) {
    if (!queue.since) {
      queue.since = store_.last_message();
    }
  }

  std::string refusal(const std::string& name, std::uint64_t waiting, const std::filesystem::path& data) const {
    // A destination cannot move to another channel, so where the channel is gone too, that is what to rename.
    const std::string channel = name.substr(0, name.find('/'));
    const std::string& renamed = configured_.contains(channel) ? name : channel;
    const std::string new_name = renamed == channel ? "NEW-NAME" : shell_word(channel) + "/NEW-NAME";
    return fmt::format(
        "{0} is no longer configured, but its queue still has {1} waiting. Put it back until it has drained, or:\n"
        "  if it was renamed:  levity queue rename {2} {3} --data {5}\n"
        "  if it is gone:      levity queue set-aside {4} --data {5}",
        name, waiting, shell_word(renamed), new_name, shell_word(name), shell_word(data.string()));
  }

  Store& store_;
  std::map<std::string, Queue> stored_;
  std::map<std::string, Queue> queues_;
  std::set<std::string> configured_;
};

}  // namespace

std::string shell_word(const std::string& text) {
  std::string quoted;
  for (const char c : text) {
    quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  }
  return text.find_first_of(" \t'\"\\$`&;|<>()*?[]#~!") == std::string::npos ? text : "'" + quoted + "'";
}

std::map<std::string, Queue> plan_queues(const Configuration& configuration, Store& store) {
  Plan plan(store);
  for (const ChannelDefinition& channel : configuration.channels) {
    plan.add(channel);
  }
  if (const auto refusals = plan.close_the_rest(configuration.data); !refusals.empty()) {
    throw Fault(fmt::to_string(fmt::join(refusals, "\n")));
  }
  return plan.save();
}

}  // namespace levity
