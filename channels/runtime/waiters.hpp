#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "engine/source.hpp"

namespace levity {

/// The replies that a channel's source holds back until the channel's steps have run.
class Waiters {
 public:
  /// `io` runs the sources. Once `stopping` is requested, nobody waits.
  Waiters(boost::asio::io_context& io, const std::stop_token& stopping, Log log);

  /// On the sources' thread, before the lane is offered the messages. `first` is the id of the first arrival.
  void add(MessageId first, AfterSteps after);

  /// On the lane's thread: the steps have run, and if they failed, the message is durably set aside.
  /// Returns the code that its sender is given for the failure. There is none if the sender no longer waits.
  std::string settle(MessageId id, const std::optional<Fault>& failure);

 private:
  struct Waiter;

  void release_all();
  void answer(Waiter& waiter);

  boost::asio::io_context& io_;
  std::stop_token stopping_;
  Log log_;
  /// Spares the lock to the lane of a source that never waits.
  std::atomic<bool> used_ = false;
  /// Whoever takes a message off this list, the lane or the deadline, decides what its sender is told.
  std::mutex mutex_;
  std::map<MessageId, std::shared_ptr<Waiter>> waiting_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace levity
