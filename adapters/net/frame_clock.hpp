#pragma once

#include <chrono>

#include "engine/support/clock.hpp"

namespace levity::net {

/// How long a sender has taken over the frame in hand. Only time spent waiting for it counts, not time for which the
/// engine has paused reading.
class FrameClock {
 public:
  explicit FrameClock(Duration timeout) : timeout_(timeout) {}

  /// Returns how much time is left.
  Duration begin_wait() {
    since_ = after({});
    return std::chrono::ceil<Duration>(timeout_ - waited_);
  }

  /// Returns whether the time is over.
  bool end_wait(bool same_frame) {
    waited_ = same_frame ? waited_ + (after({}) - since_) : Deadline::duration();
    return waited_ >= timeout_;
  }

 private:
  Duration timeout_;
  Deadline since_;
  Deadline::duration waited_{};
};

}  // namespace levity::net
