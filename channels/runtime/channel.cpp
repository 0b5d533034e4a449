#include "channels/runtime/channel.hpp"

#include <algorithm>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <iterator>
#include <utility>

#include "channels/responses.hpp"
#include "channels/runtime/destination_lane.hpp"
#include "channels/runtime/request_lane.hpp"

namespace levity {
namespace {

constexpr const char* kPaused = "the channel is paused";

Sequence last_in(const std::vector<LaneBacklog>& backlog, std::uint32_t lane) {
  const auto found = std::ranges::find(backlog, lane, &LaneBacklog::lane);
  return found == backlog.end() ? 0 : found->last;
}

/// Apart from what the channel's steps remember.
std::string bookmark_key(const std::string& key) { return "source " + key; }

}  // namespace

Channel::Channel(Services& services, boost::asio::io_context& io, const ChannelDefinition& definition,
                 const std::map<std::string, Queue>& queues)
    : services_(services),
      io_(io),
      definition_(definition),
      queue_(queues.at(definition.name).id),
      waiters_(io, services.stopping, services.log.about(definition.name)),
      requests_(io, services.stopping) {
  std::vector<Route> routes;
  for (const DestinationDefinition& destination : definition.destinations) {
    if (destination.enabled) {
      routes.push_back(open_outlet(destination, queues.at(definition.queue_of(destination))));
    }
  }
  const Sequence stored_through = last_in(services.store.backlog(queue_), 0);
  if (!definition.reply) {
    lane_ = std::make_unique<ChannelLane>(services, definition, queue_, stored_through, std::move(routes), waiters_);
    return;
  }
  const auto answering = queues.find(definition.name + '/' + definition.reply->from);
  auto lane = std::make_unique<RequestLane>(services, definition, queue_, stored_through, std::move(routes), waiters_,
                                            requests_, answering == queues.end() ? 0 : answering->second.id);
  request_lane_ = lane.get();
  lane_ = std::move(lane);
}

Route Channel::open_outlet(const DestinationDefinition& destination, const Queue& queue) {
  const std::vector<LaneBacklog> backlog = services_.store.backlog(queue.id);
  const auto open = [&](std::uint32_t lane) {
    return std::make_unique<DestinationLane>(services_, definition_, queue_, destination, LaneKey{queue.id, lane},
                                             last_in(backlog, lane));
  };
  Outlet& outlet = outlets_.emplace_back(destination);
  for (const LaneBacklog& old : backlog) {
    if (old.lane < queue.first_lane) {
      outlet.retiring.push_back(open(old.lane));
    }
  }
  Route route{&destination, queue, {}};
  for (std::uint32_t index = 0; index < destination.lanes; ++index) {
    route.lanes.push_back(outlet.lanes.emplace_back(open(queue.first_lane + index)).get());
  }
  return route;
}

void Channel::start(Crew& crew) {
  if (definition_.paused) {
    services_.log.about(definition_.name).info("paused: messages are stored and wait");
    return;
  }
  const auto start_lane = [&](const std::string& name, std::function<void()> work) {
    crew.start(name, [busy = boost::asio::make_work_guard(io_), work = std::move(work)]() mutable {
      work();
      busy.reset();
    });
  };
  start_lane(definition_.name, [this] { lane_->run(); });
  if (request_lane_ != nullptr) {
    request_lane_->start_callers(crew);
  }
  for (Outlet& outlet : outlets_) {
    if (outlet.definition.paused) {
      services_.log.about(definition_.queue_of(outlet.definition)).info("paused: messages wait");
      continue;
    }
    for (const auto& lane : outlet.lanes) {
      start_lane(outlet.definition.name, [&outlet, &lane] {
        if (&lane == outlet.lanes.data()) {
          for (auto& old : outlet.retiring) {
            std::exchange(old, nullptr)->run(Lane::Until::kEmpty);
          }
          outlet.drained.count_down();
        }
        outlet.drained.wait();
        lane->run();
      });
    }
  }
}

void Channel::submit(std::vector<Arrival> arrivals, Reply reply) {
  submit_with({}, std::move(arrivals), std::move(reply));
}

std::optional<std::string> Channel::recall(const std::string& key) {
  return services_.store.recall(queue_, bookmark_key(key));
}

void Channel::submit_with(const std::vector<Bookmark>& bookmarks, std::vector<Arrival> arrivals, Reply reply) {
  std::vector<StateEntry> state;
  state.reserve(bookmarks.size());
  for (const Bookmark& bookmark : bookmarks) {
    state.push_back({queue_, bookmark_key(bookmark.key), bookmark.value, bookmark.until});
  }
  std::vector<Arrival::Kind> kinds;
  kinds.reserve(arrivals.size());
  std::ranges::transform(arrivals, std::back_inserter(kinds), &Arrival::kind);
  auto stored = [this, kinds = std::move(kinds), reply = std::move(reply)](const Receipt& receipt,
                                                                           const std::vector<ReceivedPtr>& messages) {
    reply(receipt);
    for (std::size_t i = 0; i < messages.size(); ++i) {
      if (const MessageId id = messages[i]->id; kinds[i] == Arrival::Kind::kMessage) {
        lane_->inbox().offer({{{lane_->key(), id, id}, messages[i]}});
      }
    }
  };
  services_.store.append({queue_, definition_.version, std::move(arrivals), std::move(state)}, std::move(stored));
}

void Channel::ask(Arrival&& request, const std::function<void(Response)>& respond) {
  const Deadline deadline = after(reply_in(definition_).timeout);
  std::vector<Arrival> arrivals;
  Arrival& arrival = arrivals.emplace_back(std::move(request));
  arrival.meta.emplace_back(kRequestKey, "true");
  if (definition_.paused) {
    arrival.kind = Arrival::Kind::kRejected;
    arrival.cause = kPaused;
  }
  submit(std::move(arrivals), [this, deadline, respond](const Receipt& receipt) {
    if (receipt.stored && !definition_.paused) {
      requests_.add(receipt.first_id, deadline, respond);
    } else {
      respond(refusal(Response::Kind::kUnavailable, Fault(receipt.stored ? kPaused : receipt.cause)));
    }
  });
}

void Channel::submit_and_await(std::vector<Arrival> arrivals, Reply reply, AfterSteps after) {
  if (definition_.paused) {
    after.awaited.clear();
  }
  submit(std::move(arrivals),
         [this, reply = std::move(reply), after = std::move(after)](const Receipt& receipt) mutable {
           reply(receipt);
           if (receipt.stored) {
             waiters_.add(receipt.first_id, std::move(after));
           }
         });
}

}  // namespace levity
