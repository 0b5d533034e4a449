#pragma once

#include <chrono>
#include <functional>
#include <stop_token>

namespace levity {

using Time = std::chrono::sys_time<std::chrono::microseconds>;
using Duration = std::chrono::milliseconds;
using Deadline = std::chrono::steady_clock::time_point;

inline Deadline after(Duration delay) { return std::chrono::steady_clock::now() + delay; }

/// The time of day. Deadlines do not use it: they run on the steady clock.
using Clock = std::function<Time()>;

Time system_time();

/// Waits for `delay`. Returns false, at once, when `stop` is requested.
bool pause_for(Duration delay, const std::stop_token& stop);

/// The waits between attempts at something unreachable: 50 ms, doubling up to 5 s.
class BackOff {
 public:
  static constexpr Duration kShortest{50};
  static constexpr Duration kLongest{5000};

  Duration next();
  void reset() { delay_ = kShortest; }

 private:
  Duration delay_ = kShortest;
};

}  // namespace levity
