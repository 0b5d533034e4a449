#include "adapters/database/worker.hpp"

#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <system_error>
#include <utility>

namespace levity::database {
namespace {

constexpr Duration kMomentToClose{250};

void exit_at_once(int status, void* /*argument*/) {
  std::fflush(nullptr);
  std::_Exit(status);
}

/// A thread that is left behind may be inside a library when the process ends, so no library may then tear itself down.
/// The last handler to be added runs first.
void part_with(std::thread& thread, bool ended) {
  if (thread.joinable() && ended) {
    thread.join();
  } else if (thread.joinable()) {
    thread.detach();
    on_exit(exit_at_once, nullptr);
  }
}

}  // namespace

struct Worker::State {
  void serve(const Opener& open) {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [this] { return job || dismissed; });
      if (dismissed) {
        break;
      }
      Job taken = std::exchange(job, {});
      lock.unlock();
      std::optional<SqlError> outcome = attempt(open, std::move(taken));
      lock.lock();
      error = std::move(outcome);
      busy = false;
      changed.notify_all();
    }
    changed.wait(lock, [this] { return !interrupting; });
    std::unique_ptr<Session> closing = std::move(session);
    lock.unlock();
    closing.reset();
    lock.lock();
    ended = true;
    changed.notify_all();
  }

  std::optional<SqlError> attempt(const Opener& open, Job&& work) {
    const Job owned = std::move(work);
    try {
      if (session || adopt(open())) {
        owned(*session);
      }
      return std::nullopt;
    } catch (const SqlError& failure) {
      return failure;
    } catch (const Fault& fault) {
      return SqlError(Trouble::kOther, fault.cause(), fault.detail());
    } catch (const std::exception& failure) {
      return SqlError(Trouble::kOther, "the database's client library broke down", failure.what());
    }
  }

  /// Returns whether anyone still waits for it.
  bool adopt(std::unique_ptr<Session> opened) {
    const std::scoped_lock lock(mutex);
    session = std::move(opened);
    return !dismissed;
  }

  void interrupt() {
    session->interrupt();
    const std::scoped_lock lock(mutex);
    interrupting = false;
    changed.notify_all();
  }

  std::shared_ptr<const void> token;
  std::mutex mutex;
  std::condition_variable_any changed;
  /// Only the worker's thread changes it, and not while `interrupting`.
  std::unique_ptr<Session> session;
  Job job;
  std::optional<SqlError> error;
  bool busy = false;
  bool dismissed = false;
  bool interrupting = false;
  bool ended = false;
};

Worker::Worker(Opener open, std::shared_ptr<const void> token) : state_(std::make_shared<State>()) {
  state_->token = std::move(token);
  thread_ = std::thread([state = state_, open = std::move(open)] { state->serve(open); });
}

Worker::~Worker() {
  std::unique_lock lock(state_->mutex);
  state_->dismissed = true;
  state_->changed.notify_all();
  std::thread interrupter;
  try {
    if (state_->busy && state_->session) {
      interrupter = std::thread([state = state_] { state->interrupt(); });
      state_->interrupting = true;
    }
  } catch (const std::system_error&) {
    state_->interrupting = false;  // With no thread to spare, the call ends when its connection does.
  }
  const bool ended = state_->changed.wait_for(lock, kMomentToClose, [this] { return state_->ended; });
  lock.unlock();
  part_with(thread_, ended);
  part_with(interrupter, ended);
}

void Worker::start(Job job) {
  {
    const std::scoped_lock lock(state_->mutex);
    state_->job = std::move(job);
    state_->busy = true;
  }
  state_->changed.notify_all();
}

bool Worker::await(Deadline deadline, const std::stop_token& stop) {
  std::unique_lock lock(state_->mutex);
  if (!state_->changed.wait_until(lock, stop, deadline, [this] { return !state_->busy; })) {
    return false;
  }
  if (const auto error = std::exchange(state_->error, std::nullopt)) {
    throw SqlError(*error);
  }
  return true;
}

}  // namespace levity::database
