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
class ChannelLane final : public Lane {
 public:
  ChannelLane(Services& services, const ChannelDefinition& channel, QueueId queue, Sequence stored_through,
              std::vector<Route> routes, Waiters& waiters)
      : Lane(services, channel, channel.name, {queue, 0}, stored_through),
        routes_(std::move(routes)),
        waiters_(waiters) {}

 private:
  struct Handover {
    Lane* lane;
    Ticket ticket;
  };

  bool work() override;
  void process(const Job& job);
  /// Sets a message aside, and tells its sender if that is waiting.
  void fail(const Ticket& ticket, const Fault& fault);
  /// The outcome of a message that goes no further. That of a retry for one destination stays in its queue.
  Outcome ending(const Ticket& ticket, Status status, std::string cause, std::string detail = {}) const;
  /// Chooses the lane for each of the channel's outputs.
  void address(const Route& route, const Job& job, std::vector<Message>& outputs, std::vector<Handover>& handovers,
               Progress& progress);
  static void hand_over(const Job& job, std::vector<Message>& outputs, std::vector<Handover>& handovers);

  std::vector<Route> routes_;
  Waiters& waiters_;
  std::optional<Work> current_;
};

}  // namespace levity
