#include "engine/support/budget.hpp"

#include <utility>

namespace levity {

bool Budget::Claim::hold(std::size_t bytes, std::function<void()> resume) {
  if (bytes < held_) {
    release();
  }
  budget_.held_ += bytes - std::exchange(held_, bytes);
  if (bytes < kSmall || budget_.admit(*this)) {
    return true;
  }
  resume_ = std::move(resume);
  budget_.paused_.push_back(this);
  return false;
}

void Budget::Claim::release() {
  budget_.held_ -= std::exchange(held_, 0);
  if (budget_.favoured_ == this) {
    budget_.favoured_ = nullptr;
  }
  std::erase(budget_.paused_, this);
  resume_ = nullptr;
  budget_.wake();
}

bool Budget::admit(Claim& claim) {
  if (held_ > limit_ && favoured_ == nullptr) {
    favoured_ = &claim;
  }
  return held_ <= limit_ || favoured_ == &claim;
}

void Budget::wake() {
  while (!paused_.empty() && admit(*paused_.front())) {
    const auto resume = std::exchange(paused_.front()->resume_, nullptr);
    paused_.pop_front();
    resume();
  }
}

}  // namespace levity
