#pragma once

#include <optional>
#include <string>
#include <vector>

#include "channels/definition.hpp"
#include "channels/runtime/inbox.hpp"

namespace levity {

/// A queue's memory in the store, with what one run has added to it.
class QueueMemory final : public Memory {
 public:
  /// `unrecorded` is what earlier runs have added and the store has not been given yet, oldest first.
  QueueMemory(Store& store, QueueId queue, std::vector<const StateEntry*> unrecorded = {})
      : store_(store), queue_(queue), unrecorded_(std::move(unrecorded)) {}

  std::optional<std::string> recall(const std::string& key) override;
  void remember(std::string key, std::string value, Time until) override {
    added.push_back({queue_, std::move(key), std::move(value), until});
  }

  std::vector<StateEntry> added;

 private:
  Store& store_;
  QueueId queue_;
  std::vector<const StateEntry*> unrecorded_;
};

/// Runs steps, and returns what went wrong if they fail. TryLater passes through.
std::optional<Fault> fault_of(FunctionRef<void()> steps);

/// What the lanes of channels and of destinations have in common. Each lane works on a thread of its own.
class Lane {
 public:
  Lane(Services& services, const ChannelDefinition& channel, const std::string& queue_name, LaneKey key,
       Sequence stored_through);
  virtual ~Lane() = default;

  Inbox& inbox() { return inbox_; }
  LaneKey key() const { return key_; }

  enum class Until : std::uint8_t { kStopped, kEmpty };
  void run(Until until = Until::kStopped);

 protected:
  /// Does some work, and returns false if there was none. After TryLater it is called again, and must carry on.
  virtual bool work() = 0;
  /// How long it may sleep when there is no work. By default, until some arrives.
  virtual std::optional<Duration> patience() const { return std::nullopt; }
  /// It has done its last work.
  virtual void finish() {}

  /// Runs steps, and returns what went wrong if they fail. A ticket whose steps have been running each time that the
  /// process died is failed without them.
  std::optional<Fault> guarded(const Ticket& ticket, FunctionRef<void()> steps);

  Outcome outcome(const Ticket& ticket, Part part, Status status, std::string cause = {},
                  std::string detail = {}) const;

  /// Hands progress to the store. If it sets something aside, this logs that and waits for the commit, because no
  /// position may pass a failure that the store could still forget. Returns false if stopping cut that wait short.
  bool record(Progress progress);

  /// Waits before the next try at something that is unavailable, and logs the cause when it is new.
  void back_off(const std::string& cause);
  /// Ends a spell of backing off.
  void recovered();

  bool stopping() const { return services_.stopping.stop_requested(); }

  Services& services_;
  const ChannelDefinition& channel_;
  Log log_;
  std::unique_ptr<Position> position_;

 private:
  LaneKey key_;
  Inbox inbox_;
  BackOff back_off_;
  std::string waiting_for_;
};

}  // namespace levity
