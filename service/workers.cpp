#include "service/workers.hpp"

#include <algorithm>
#include <thread>

namespace levity::cli {

void Workers::add(std::function<void()> work) {
  // One thread reads for them all, and cannot keep more busy.
  constexpr unsigned kMostThreads = 8;
  static const unsigned threads = std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreads);
  running_.push_back(std::async(std::launch::async, [work = std::move(work)] { return Transcript(work); }));
  if (running_.size() > threads) {
    finish_first();
  }
}

void Workers::finish() {
  while (!running_.empty()) {
    finish_first();
  }
}

void Workers::finish_first() {
  std::future<Transcript> first = std::move(running_.front());
  running_.pop_front();
  first.get().show();
}

}  // namespace levity::cli
