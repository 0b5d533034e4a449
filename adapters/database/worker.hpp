#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <thread>

#include "adapters/database/session.hpp"

namespace levity::database {

/// A session on a thread of its own. No client library bounds all of its waits, so whoever needs a deadline waits for
/// this thread instead, and can walk away from it. One thread uses a worker at a time.
class Worker {
 public:
  /// It may outlive its caller, so it owns all that it touches.
  using Job = std::function<void(Session&)>;
  using Opener = std::function<std::unique_ptr<Session>()>;

  /// `open` runs before the first job. `token` is held until the session has gone.
  Worker(Opener open, std::shared_ptr<const void> token);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Interrupts the job in hand, and waits only a moment for the session to close.
  ~Worker();

  /// The job before must have ended.
  void start(Job job);
  /// Whether the job has ended in time. Throws its SqlError.
  bool await(Deadline deadline, const std::stop_token& stop);

 private:
  struct State;

  std::shared_ptr<State> state_;
  std::thread thread_;
};

}  // namespace levity::database
