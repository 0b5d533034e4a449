#pragma once

#include <deque>
#include <functional>
#include <future>

#include "service/terminal.hpp"

namespace levity::cli {

/// Does pieces of work on the machine's cores. What they print and tell comes out in the order in which they were
/// added.
class Workers {
 public:
  /// These two throw what a piece of work has thrown.
  void add(std::function<void()> work);
  void finish();

 private:
  void finish_first();

  std::deque<std::future<Transcript>> running_;
};

}  // namespace levity::cli
