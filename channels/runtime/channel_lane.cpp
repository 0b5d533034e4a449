#include "channels/runtime/channel_lane.hpp"

#include <algorithm>
#include <map>

#include "channels/pipeline.hpp"
#include "channels/runtime/requests.hpp"
#include "engine/support/hash.hpp"

namespace levity {

const Job* ChannelLane::next_job() {
  if (!current_) {
    current_ = inbox().take();
  }
  return current_ ? &current_->job : nullptr;
}

bool ChannelLane::work() {
  const Job* job = next_job();
  if (job == nullptr) {
    return false;
  }
  process(*job);
  current_.reset();
  recovered();
  return true;
}

void ChannelLane::process(const Job& job) {
  const Ticket& ticket = job.ticket;
  if (awaits_answer(job)) {
    const char* cause = ticket.message > stored_at_start_
                            ? "its sender no longer waited when its turn came"
                            : "the engine ended meanwhile; it may have been sent and answered";
    record({.finished = {ticket}, .outcomes = {ending(ticket, Status::kRejected, cause)}});
    return;
  }
  QueueMemory memory(services_.store, key().queue);
  Pipeline::Result result;
  const auto fault =
      guarded(ticket, [&] { result = Pipeline(channel_, *job.message, services_.store.epoch()).run_channel(memory); });
  if (fault) {
    fail(ticket, *fault);
    return;
  }

  Progress progress{.finished = {ticket}};
  std::vector<Handover> handovers = issue(job, result.messages, progress);
  if (result.messages.empty()) {
    progress.outcomes.push_back(ending(ticket, Status::kFiltered, result.dropped_by));
  } else if (handovers.empty() && progress.outcomes.empty()) {
    // A channel with no destinations only stores. If it has some and none takes the message, someone should know.
    const Status status = channel_.destinations.empty() ? Status::kFiltered : Status::kSetAside;
    progress.outcomes.push_back(ending(ticket, status, "no destination is enabled for it"));
  }
  progress.state = std::move(memory.added);
  record(std::move(progress));
  waiters_.settle(ticket.message, std::nullopt);
  hand_over(job, result.messages, handovers);
}

std::vector<ChannelLane::Handover> ChannelLane::issue(const Job& job, std::vector<Message>& outputs,
                                                      Progress& progress) {
  const Ticket& ticket = job.ticket;
  std::vector<Handover> handovers;
  for (const Route& route : routes_) {
    const bool wanted = ticket.only == 0 ? ticket.sequence > route.queue.since : ticket.only == route.queue.id;
    const bool asked = channel_.answers_from(*route.destination) && is_request(*job.message);
    if (wanted && !asked && !outputs.empty()) {
      address(route, job, outputs, handovers, progress);
    }
  }
  for (const Handover& handover : handovers) {
    progress.issued.push_back(handover.ticket);
  }
  return handovers;
}

void ChannelLane::fail(const Ticket& ticket, const Fault& fault) {
  Outcome aside = ending(ticket, Status::kSetAside, fault.cause(), fault.detail());
  // Until this is committed, a restart would run the steps again, and they might then pass the message on.
  if (!record({.finished = {ticket}, .outcomes = {aside}})) {
    return;
  }
  aside.code = waiters_.settle(ticket.message, fault);
  if (!aside.code.empty()) {
    services_.store.record({.outcomes = {std::move(aside)}}, services_.stopping);
  }
}

Outcome ChannelLane::ending(const Ticket& ticket, Status status, std::string cause, std::string detail) const {
  Outcome ended = outcome(ticket, {}, status, std::move(cause), std::move(detail));
  if (ticket.only != 0) {
    ended.queue = ticket.only;
  }
  return ended;
}

void ChannelLane::address(const Route& route, const Job& job, std::vector<Message>& outputs,
                          std::vector<Handover>& handovers, Progress& progress) {
  const DestinationDefinition& destination = *route.destination;
  const auto ticket_in = [&](Lane* lane) { return Ticket{lane->key(), job.ticket.sequence, job.ticket.message}; };
  if (!destination.order_by) {
    handovers.push_back({route.lanes.front(), ticket_in(route.lanes.front())});
    return;
  }
  const auto count = static_cast<std::uint32_t>(outputs.size());
  std::map<std::size_t, std::vector<std::uint32_t>> shares;
  const auto fault = guarded(job.ticket, [&, &order_by = *destination.order_by] {
    for (std::uint32_t index = 0; index < count; ++index) {
      Run run = Pipeline(channel_, *job.message, services_.store.epoch()).sending(destination, {index});
      shares[checksum(order_by({outputs[index], run}).text()) % route.lanes.size()].push_back(index);
    }
  });
  if (fault) {
    progress.outcomes.push_back(outcome(job.ticket, {}, Status::kSetAside,
                                        destination.name + ": order_by: " + fault->cause(), fault->detail()));
    progress.outcomes.back().queue = route.queue.id;
    return;
  }
  for (auto& [index, share] : shares) {
    Ticket& ticket = handovers.emplace_back(route.lanes[index], ticket_in(route.lanes[index])).ticket;
    if (shares.size() > 1) {
      ticket.share = std::move(share);
      ticket.inputs = count;
    }
  }
}

void ChannelLane::hand_over(const Job& job, std::vector<Message>& outputs, std::vector<Handover>& handovers) {
  for (Handover& handover : handovers) {
    Work work{{std::move(handover.ticket), job.message}};
    const auto add = [&](Message& output) {
      work.inputs.push_back(&handover == &handovers.back() ? std::move(output) : output.copy());
    };
    if (work.job.ticket.share.empty()) {
      std::ranges::for_each(outputs, add);
    }
    for (const std::uint32_t index : work.job.ticket.share) {
      add(outputs[index]);
    }
    handover.lane->inbox().offer(std::move(work));
  }
}

}  // namespace levity
