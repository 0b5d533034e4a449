#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>

#include "channels/runtime/caller.hpp"
#include "channels/runtime/channel_lane.hpp"
#include "channels/runtime/crew.hpp"
#include "channels/runtime/requests.hpp"

namespace levity {

/// The lane of a channel with `reply:`. It runs the channel's steps on each request, has callers get the answers, and
/// concludes the requests. Only one whose sender gets a positive answer has tickets issued. Those are issued in order,
/// and are on disk, with what steps have remembered, before that answer leaves.
class RequestLane final : public ChannelLane {
 public:
  /// `answering` is the queue of the destination that answers, if one does.
  RequestLane(Services& services, const ChannelDefinition& channel, QueueId queue, Sequence stored_through,
              std::vector<Route> routes, Waiters& waiters, Requests& requests, QueueId answering);

  /// Their threads end when the lane's has.
  void start_callers(Crew& crew);

 private:
  struct Pending {
    Call call;
    /// It has its response. This changes under the mutex.
    bool done = false;
    /// Its sender has been given that.
    bool told = false;
    /// What the channel's steps have remembered, which later requests see.
    std::vector<StateEntry> remembered = {};
  };

  bool work() override;
  void finish() override;
  void begin(const Job& job, Deadline deadline);
  Response run_steps(Pending& pending);
  void serve(Caller& caller);
  /// Tells the sender at once, unless something must be on disk first.
  void complete(Pending& pending);
  /// Concludes one request that is ready, if there is any. With `wait`, it returns false only if none is pending.
  bool conclude_one(bool wait);
  void conclude(Pending& pending);
  /// Takes the sender off the list. If it has stopped waiting, the call's response becomes a timeout.
  Requests::Respond claim(Call& call);
  Outcome outcome_of(const Call& call) const;
  void log_failure(const Response& response, MessageId id);

  Requests& requests_;
  std::deque<Caller> callers_;
  bool has_other_destinations_;
  std::string last_failure_;

  std::mutex mutex_;
  std::condition_variable changed_;
  /// The lane's own, in order.
  std::list<Pending> pending_;
  std::deque<Pending*> uncalled_;
  bool finished_ = false;
};

}  // namespace levity
