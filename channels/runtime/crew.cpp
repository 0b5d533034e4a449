#include "channels/runtime/crew.hpp"

#include <pthread.h>

namespace levity {

void Crew::start(const std::string& name, std::function<void()> work) {
  constexpr std::size_t kLongestName = 15;
  const std::lock_guard starting(mutex_);
  threads_.emplace_back([this, name = name.substr(0, kLongestName), work = std::move(work)] {
    pthread_setname_np(pthread_self(), name.c_str());
    work();
    const std::lock_guard lock(mutex_);
    --running_;
    finished_.notify_all();
  });
  ++running_;
}

bool Crew::finish_within(Duration patience) {
  std::unique_lock lock(mutex_);
  return finished_.wait_for(lock, patience, [this] { return running_ == 0; });
}

}  // namespace levity
