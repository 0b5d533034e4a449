#pragma once

#include <deque>
#include <latch>
#include <map>
#include <memory>

#include "channels/runtime/channel_lane.hpp"
#include "channels/runtime/crew.hpp"
#include "channels/runtime/requests.hpp"

namespace levity {

class RequestLane;

/// A running channel behind its source: it stores what arrives, and owns the lanes that take it from there.
class Channel final : public Intake {
 public:
  /// `io` runs the source.
  Channel(Services& services, boost::asio::io_context& io, const ChannelDefinition& definition,
          const std::map<std::string, Queue>& queues);

  /// Gives each lane that is not paused a thread. They run until the engine stops, and keep `io` busy until then.
  void start(Crew& crew);

  void submit(std::vector<Arrival> arrivals, Reply reply) override;
  void submit_with(const std::vector<Bookmark>& bookmarks, std::vector<Arrival> arrivals, Reply reply) override;
  std::optional<std::string> recall(const std::string& key) override;
  void submit_and_await(std::vector<Arrival> arrivals, Reply reply, AfterSteps after) override;
  bool answers() const override { return definition_.reply.has_value(); }
  void ask(Arrival&& request, const std::function<void(Response)>& respond) override;

 private:
  struct Outlet {
    const DestinationDefinition& definition;
    /// Lanes left from an earlier `order_by`, oldest first. They drain before the others begin.
    std::vector<std::unique_ptr<Lane>> retiring = {};
    std::vector<std::unique_ptr<Lane>> lanes = {};
    std::latch drained{1};
  };

  Route open_outlet(const DestinationDefinition& destination, const Queue& queue);

  Services& services_;
  boost::asio::io_context& io_;
  const ChannelDefinition& definition_;
  QueueId queue_;
  Waiters waiters_;
  Requests requests_;
  std::deque<Outlet> outlets_;
  std::unique_ptr<ChannelLane> lane_;
  /// The same, if the channel answers requests.
  RequestLane* request_lane_ = nullptr;
};

}  // namespace levity
