#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "engine/store/records.hpp"

namespace levity {

/// Whether a job in a channel's lane is a request that has had no answer; see kRequestKey. A retry for one destination
/// is of a request that was answered.
bool awaits_answer(const Job& job);
bool is_request(const Received& message);

/// A negative response.
Response refusal(Response::Kind kind, Fault fault);

/// The senders that wait for a channel's answers. Whoever takes one off this list, a lane or the deadline, decides
/// what it is told.
class Requests {
 public:
  using Respond = std::function<void(Response)>;

  /// `io` runs the sources. Once `stopping` is requested, only requests that have been begun are waited for.
  Requests(boost::asio::io_context& io, const std::stop_token& stopping);

  /// On the sources' thread, before the lane is offered the request.
  void add(MessageId id, Deadline deadline, Respond respond);

  /// Gives its deadline if its sender still waits. The caller must then `claim` it before long.
  std::optional<Deadline> begin(MessageId id);
  /// Ends the deadline. Gives what answers the sender, from any thread, or nothing if it no longer waits.
  Respond claim(MessageId id);

 private:
  struct Sender;

  void release_unbegun();

  boost::asio::io_context& io_;
  std::stop_token stopping_;
  std::mutex mutex_;
  std::map<MessageId, std::shared_ptr<Sender>> waiting_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace levity
