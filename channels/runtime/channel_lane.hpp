#pragma once

#include <vector>

#include "channels/runtime/lane.hpp"
#include "channels/runtime/waiters.hpp"

namespace levity {

/// A destination as its channel's lane sees it.
struct Route {
  const DestinationDefinition* destination = nullptr;
  Queue queue;
  std::vector<Lane*> lanes;
};

/// Runs a channel's steps on each message, and issues tickets to its destinations' lanes.
class ChannelLane : public Lane {
 public:
  ChannelLane(Services& services, const ChannelDefinition& channel, QueueId queue, Sequence stored_through,
              std::vector<Route> routes, Waiters& waiters)
      : Lane(services, channel, channel.name, {queue, 0}, stored_through),
        routes_(std::move(routes)),
        waiters_(waiters),
        stored_at_start_(stored_through) {}

 protected:
  struct Handover {
    Lane* lane;
    Ticket ticket;
  };

  /// The next job. It stays the same until `current_` is reset.
  const Job* next_job();
  void process(const Job& job);
  /// Adds the tickets for `outputs` to `progress`.
  std::vector<Handover> issue(const Job& job, std::vector<Message>& outputs, Progress& progress);
  static void hand_over(const Job& job, std::vector<Message>& outputs, std::vector<Handover>& handovers);

  std::vector<Route> routes_;
  std::optional<Work> current_;

 private:
  bool work() override;
  /// Sets a message aside, and tells its sender if that is waiting.
  void fail(const Ticket& ticket, const Fault& fault);
  /// The outcome of a message that goes no further. That of a retry for one destination stays in its queue.
  Outcome ending(const Ticket& ticket, Status status, std::string cause, std::string detail = {}) const;
  /// Chooses the lane for each of the channel's outputs.
  void address(const Route& route, const Job& job, std::vector<Message>& outputs, std::vector<Handover>& handovers,
               Progress& progress);

  Waiters& waiters_;
  Sequence stored_at_start_;
};

}  // namespace levity
