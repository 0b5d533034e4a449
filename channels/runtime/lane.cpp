#include "channels/runtime/lane.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace levity {

std::optional<std::string> QueueMemory::recall(const std::string& key) {
  const auto latest = std::find_if(unrecorded_.rbegin(), unrecorded_.rend(),
                                   [&](const StateEntry* entry) { return entry->key == key; });
  return latest == unrecorded_.rend() ? store_.recall(queue_, key) : (*latest)->value;
}

std::optional<Fault> fault_of(FunctionRef<void()> steps) {
  try {
    steps();
    return std::nullopt;
  } catch (const Fault& fault) {
    return fault;
  } catch (const TryLater&) {
    throw;
  } catch (const std::exception& error) {
    return Fault("a step broke down", error.what());
  }
}

Lane::Lane(Services& services, const ChannelDefinition& channel, const std::string& queue_name, LaneKey key,
           Sequence stored_through)
    : services_(services),
      channel_(channel),
      log_(services.log.about(queue_name)),
      position_(services.store.position(key, channel.version)),
      key_(key),
      inbox_(services, key, stored_through) {}

void Lane::run(Until until) {
  while (!stopping()) {
    try {
      if (work()) {
        continue;
      }
      if (until == Until::kEmpty) {
        break;
      }
      inbox_.await(patience());
    } catch (const TryLater& later) {
      back_off(later.what());
    }
  }
  finish();
}

std::optional<Fault> Lane::guarded(const Ticket& ticket, FunctionRef<void()> steps) {
  constexpr int kMostCrashes = 3;
  const std::unique_ptr<Position, void (*)(Position*)> leave(position_.get(),
                                                             [](Position* position) { position->leave_steps(); });
  if (position_->enter_steps(ticket.sequence) >= kMostCrashes) {
    return Fault("the engine died three times while running its steps");
  }
  return fault_of(steps);
}

Outcome Lane::outcome(const Ticket& ticket, Part part, Status status, std::string cause, std::string detail) const {
  const Time now = services_.clock();
  return {.message = ticket.message,
          .queue = key_.queue,
          .sequence = ticket.sequence,
          .part = part,
          .status = status,
          .config = channel_.version,
          .first_tried = now,
          .last_tried = now,
          .cause = std::move(cause),
          .detail = std::move(detail)};
}

bool Lane::record(Progress progress) {
  bool sets_aside = false;
  for (const Outcome& each : progress.outcomes) {
    if (each.status == Status::kSetAside) {
      sets_aside = true;
      log_.warn(fmt::format("message {} is set aside: {}", each.message, each.cause));
    }
  }
  services_.store.record(std::move(progress), services_.stopping);
  return !sets_aside || services_.store.sync(services_.stopping);
}

void Lane::back_off(const std::string& cause) {
  if (!stopping() && std::exchange(waiting_for_, cause) != cause) {
    log_.warn("waiting: " + cause);
  }
  pause_for(back_off_.next(), services_.stopping);
}

void Lane::recovered() {
  if (!waiting_for_.empty()) {
    log_.info("moving again");
    waiting_for_.clear();
    back_off_.reset();
  }
}

}  // namespace levity
