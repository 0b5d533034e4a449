#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "engine/support/clock.hpp"

namespace levity {

/// Threads that can be waited for with a deadline. Its destructor waits without one.
class Crew {
 public:
  /// The name shows in `top -H` and in debuggers.
  void start(const std::string& name, std::function<void()> work);

  /// Whether all have finished within `patience`.
  bool finish_within(Duration patience);

 private:
  std::mutex mutex_;
  std::condition_variable finished_;
  std::size_t running_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace levity
