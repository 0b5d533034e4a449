#include "engine/store/committer.hpp"

#include <utility>

#include "engine/fault.hpp"

namespace levity::sqlite {
namespace {

constexpr Duration kGathering{35};
constexpr Duration kAfterFailure{250};
constexpr std::chrono::minutes kBetweenExpiries{1};
constexpr std::size_t kMostUncommitted = 32 * kMiB;

}  // namespace

Committer::Committer(Database& database, Clock clock, Log log)
    : database_(database),
      clock_(std::move(clock)),
      log_(std::move(log)),
      commits_(standing_of(database).commits),
      committed_(standing_of(database).last_sequence),
      thread_(&Committer::run, this) {}

Committer::~Committer() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  work_.notify_one();
  thread_.join();
}

bool Committer::has_room() const { return pending_.bytes + committing_bytes_ < kMostUncommitted; }

Committer::Health Committer::await_room() {
  std::unique_lock lock(mutex_);
  progress_.wait(lock, [this] { return has_room() || !failure_.empty(); });
  return {failure_, committed_, pending_.bytes + committing_bytes_};
}

void Committer::note_submission(const std::vector<StateEntry>& state) {
  if (submitted_++ == taken_) {
    work_.notify_one();
  }
  for (const StateEntry& entry : state) {
    state_[{entry.queue, entry.key}] = {entry.value, submitted_};
  }
}

void Committer::submit(Changes changes) {
  const std::lock_guard lock(mutex_);
  note_submission(changes.progress.state);
  pending_.add(std::move(changes));
}

void Committer::submit(Progress progress, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!has_room()) {
    progress_.wait(lock, stop, [this] { return has_room(); });
  }
  note_submission(progress.state);
  pending_.add(std::move(progress));
}

bool Committer::sync(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const std::uint64_t wanted = submitted_;
  urgent_ = urgent_ || wanted > taken_;
  work_.notify_one();
  return progress_.wait(lock, stop, [&] { return done_ >= wanted; });
}

std::optional<std::string> Committer::uncommitted_state(QueueId queue, const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = state_.find({queue, key});
  return found == state_.end() ? std::nullopt : std::optional(found->second.value);
}

void Committer::run() {
  pthread_setname_np(pthread_self(), "store");
  std::unique_lock lock(mutex_);
  while (true) {
    work_.wait(lock, [this] { return submitted_ > taken_ || stopping_; });
    if (submitted_ == taken_) {
      return;
    }
    work_.wait_for(lock, kGathering, [this] { return urgent_ || stopping_; });
    Changes changes = std::exchange(pending_, {});
    const Sequence last = changes.last_sequence;
    committing_bytes_ = changes.bytes;
    taken_ = submitted_;
    urgent_ = false;
    lock.unlock();
    if (!commit_or_give_up(changes)) {
      return;
    }
    changes = {};
    lock.lock();
    done_ = taken_;
    committed_ = std::max(committed_, last);
    committing_bytes_ = 0;
    std::erase_if(state_, [this](const auto& entry) { return entry.second.submission <= done_; });
    if (!std::exchange(failure_, {}).empty()) {
      log_.info("writing works again");
    }
    progress_.notify_all();
  }
}

void Committer::forget_expired_if_due(const Changes& changes) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_expiry_) {
    return;
  }
  next_expiry_ = now + kBetweenExpiries;
  // Messages that are not committed yet may ask for state as well.
  const Time earliest = changes.admitted.empty() ? clock_() : changes.admitted.front().message->time;
  forget_expired(database_, earliest - kBetweenExpiries);
}

bool Committer::commit_or_give_up(const Changes& changes) {
  while (true) {
    try {
      const std::lock_guard lock(database_mutex_);
      forget_expired_if_due(changes);
      commit(database_, changes);
      ++commits_;
      return true;
    } catch (const TryLater& error) {
      std::unique_lock lock(mutex_);
      if (std::exchange(failure_, error.what()) != error.what()) {
        log_.error(failure_ + "; no messages are accepted until writing works again");
      }
      progress_.notify_all();
      if (stopping_) {
        log_.error(
            "stopping with records unwritten; the next start makes them again from the journal and the lanes' files");
        return false;
      }
      work_.wait_for(lock, kAfterFailure, [this] { return stopping_; });
    }
  }
}

}  // namespace levity::sqlite
