#include "channels/runtime/inbox.hpp"

#include <utility>

namespace levity {
namespace {

constexpr std::size_t kMostInAll = 48 * kMiB;
constexpr std::size_t kMostInOne = 16 * kMiB;
/// A lane may hold this much whatever the others hold.
constexpr std::size_t kLeastInOne = 64 * kKiB;

std::size_t footprint(const Work& work) {
  std::size_t bytes = sizeof(Work) + footprint(*work.job.message);
  for (const Message& input : work.inputs) {
    bytes += input.footprint();
  }
  return bytes;
}

}  // namespace

void Inbox::drop_through(Sequence sequence) {
  held_.clear();
  services_.inbox_bytes -= std::exchange(held_bytes_, 0);
  stored_through_ = sequence;
  dropping_ = true;
}

void Inbox::offer(Work work) {
  const std::size_t bytes = footprint(work);
  {
    const std::lock_guard lock(mutex_);
    const std::size_t wanted = held_bytes_ + bytes;
    if (dropping_ || (wanted > kLeastInOne && (wanted > kMostInOne || services_.inbox_bytes + bytes > kMostInAll))) {
      drop_through(work.job.ticket.sequence);
    } else {
      held_.push_back({std::move(work), bytes});
      held_bytes_ = wanted;
      services_.inbox_bytes += bytes;
    }
  }
  offered_.notify_one();
}

void Inbox::read_stored(Sequence through) {
  Store& store = services_.store;
  std::vector<Job> jobs = store.read(lane_, taken_through_, through);
  if (jobs.empty()) {
    if (!store.sync(services_.stopping)) {
      return;
    }
    jobs = store.read(lane_, taken_through_, through);
  }
  taken_through_ = jobs.empty() ? through : jobs.back().ticket.sequence;
  std::ranges::move(jobs, std::back_inserter(read_));
}

std::optional<Work> Inbox::take() {
  while (read_.empty() && !services_.stopping.stop_requested()) {
    std::unique_lock lock(mutex_);
    dropping_ = false;
    if (const Sequence through = stored_through_; taken_through_ < through) {
      lock.unlock();
      read_stored(through);
      continue;
    }
    if (held_.empty()) {
      break;
    }
    Held first = std::move(held_.front());
    held_.pop_front();
    held_bytes_ -= first.bytes;
    services_.inbox_bytes -= first.bytes;
    taken_through_ = first.work.job.ticket.sequence;
    return std::move(first.work);
  }
  if (read_.empty()) {
    return std::nullopt;
  }
  Work work{std::move(read_.front())};
  read_.pop_front();
  return work;
}

void Inbox::nudge() {
  const std::lock_guard lock(mutex_);
  nudged_ = true;
  offered_.notify_one();
}

void Inbox::await(std::optional<Duration> patience) {
  const std::stop_callback wake(services_.stopping, [this] {
    const std::lock_guard lock(mutex_);
    offered_.notify_one();
  });
  std::unique_lock lock(mutex_);
  const auto ready = [this] {
    return std::exchange(nudged_, false) || !held_.empty() || taken_through_ < stored_through_ ||
           services_.stopping.stop_requested();
  };
  if (patience) {
    offered_.wait_for(lock, *patience, ready);
  } else {
    offered_.wait(lock, ready);
  }
}

}  // namespace levity
