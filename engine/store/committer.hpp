#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "engine/store/changes.hpp"
#include "engine/support/log.hpp"

namespace levity::sqlite {

/// The thread that writes the database. It gathers changes for a moment, so that many share each commit, and repeats
/// a commit that fails until it succeeds. Any thread may call it.
class Committer {
 public:
  struct Health {
    /// Why commits are failing. Empty while they succeed.
    std::string failure;
    Sequence committed = 0;
    std::size_t uncommitted_bytes = 0;
  };

  Committer(Database& database, Clock clock, Log log);
  Committer(const Committer&) = delete;
  Committer& operator=(const Committer&) = delete;
  /// Tries once to commit what is left.
  ~Committer();

  /// Waits while too much is uncommitted, unless commits are failing.
  Health await_room();
  void submit(Changes changes);
  /// Waits while too much is uncommitted, even if commits are failing.
  void submit(Progress progress, const std::stop_token& stop);
  bool sync(const std::stop_token& stop);

  std::optional<std::string> uncommitted_state(QueueId queue, const std::string& key);

  /// The database's count of commits, as far as they are known to be durable.
  const std::atomic<std::uint64_t>& commits() const { return commits_; }

  /// Lends the connection, between two commits.
  template <typename Work>
  auto with_database(Work work) {
    const std::lock_guard lock(database_mutex_);
    return work(database_);
  }

 private:
  struct PendingState {
    std::string value;
    std::uint64_t submission = 0;
  };

  bool has_room() const;
  void note_submission(const std::vector<StateEntry>& state);
  void run();
  void forget_expired_if_due(const Changes& changes);
  /// Gives up only when stopping.
  bool commit_or_give_up(const Changes& changes);

  Database& database_;
  std::mutex database_mutex_;
  Clock clock_;
  Log log_;
  std::chrono::steady_clock::time_point next_expiry_;
  std::atomic<std::uint64_t> commits_;

  std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable_any progress_;
  Changes pending_;
  std::map<std::pair<QueueId, std::string>, PendingState> state_;
  std::size_t committing_bytes_ = 0;
  /// Counts of submissions: all, those taken up by a commit, and those committed.
  std::uint64_t submitted_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t done_ = 0;
  Sequence committed_;
  std::string failure_;
  bool urgent_ = false;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace levity::sqlite
