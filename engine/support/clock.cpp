#include "engine/support/clock.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace levity {

Time system_time() { return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()); }

bool pause_for(Duration delay, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, delay, [] { return false; });
  return !stop.stop_requested();
}

Duration BackOff::next() { return std::exchange(delay_, std::min(delay_ * 2, kLongest)); }

}  // namespace levity
