#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "channels/runtime/services.hpp"

namespace levity {

struct Work {
  Job job;
  /// For a destination: what the channel's steps gave, if that is still at hand.
  std::vector<Message> inputs = {};
};

/// A lane's work, in order. While the lane keeps up, work reaches it in memory. When too much has gathered, it is
/// dropped from memory and the lane reads it from the store. One thread offers, and one takes.
class Inbox {
 public:
  /// The store has this lane's tickets up to `stored_through`.
  Inbox(Services& services, LaneKey lane, Sequence stored_through)
      : services_(services), lane_(lane), stored_through_(stored_through) {}

  /// Its ticket must have been handed to the store, and be later than all before it.
  void offer(Work work);

  /// The next work, if there is some without waiting for more to arrive. Throws TryLater.
  std::optional<Work> take();
  /// Returns when there is work or the engine is stopping, and at the latest after `patience`.
  void await(std::optional<Duration> patience);
  /// Ends the current or the next `await`. Any thread may call it.
  void nudge();

 private:
  struct Held {
    Work work;
    std::size_t bytes = 0;
  };

  void drop_through(Sequence sequence);
  void read_stored(Sequence through);

  Services& services_;
  LaneKey lane_;

  std::mutex mutex_;
  std::condition_variable offered_;
  std::deque<Held> held_;
  std::size_t held_bytes_ = 0;
  Sequence stored_through_;
  /// Set on overflow, until the lane next reads the store, so that a stalled lane holds no memory.
  bool dropping_ = false;
  bool nudged_ = false;

  /// The taker's own.
  std::deque<Job> read_;
  Sequence taken_through_ = 0;
};

}  // namespace levity
