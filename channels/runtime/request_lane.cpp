#include "channels/runtime/request_lane.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "channels/responses.hpp"

namespace levity {
namespace {

using enum Response::Kind;

/// Past this many that are begun and not concluded, requests wait in the lane's inbox.
constexpr std::size_t kMostPending = 1024;

}  // namespace

RequestLane::RequestLane(Services& services, const ChannelDefinition& channel, QueueId queue, Sequence stored_through,
                         std::vector<Route> routes, Waiters& waiters, Requests& requests, QueueId answering)
    : ChannelLane(services, channel, queue, stored_through, std::move(routes), waiters),
      requests_(requests),
      has_other_destinations_(
          std::ranges::any_of(routes_, [&](const Route& route) { return route.queue.id != answering; })) {
  for (const DestinationDefinition& destination : channel.destinations) {
    while (channel.answers_from(destination) && callers_.size() < reply_in(channel).concurrency) {
      callers_.emplace_back(services, channel, destination,
                            LaneKey{answering, static_cast<std::uint32_t>(callers_.size())});
    }
  }
}

void RequestLane::start_callers(Crew& crew) {
  for (Caller& caller : callers_) {
    crew.start(channel_.name, [this, &caller] { serve(caller); });
  }
}

bool RequestLane::work() {
  // The job comes first, so that it meets no request whose sender was told before the job arrived.
  const Job* job = next_job();
  if (conclude_one(pending_.size() >= kMostPending)) {
    return true;
  }
  if (job == nullptr) {
    return false;
  }
  if (const auto deadline = requests_.begin(job->ticket.message)) {
    begin(*job, *deadline);
  } else if (!awaits_answer(*job) && conclude_one(true)) {
    return true;  // It is an ordinary message, and its tickets must follow the others.
  } else {
    process(*job);
  }
  current_.reset();
  recovered();
  return true;
}

void RequestLane::finish() {
  std::unique_lock lock(mutex_);
  const std::deque<Pending*> uncalled = std::exchange(uncalled_, {});
  finished_ = true;
  changed_.notify_all();
  lock.unlock();
  for (Pending* pending : uncalled) {
    pending->call.response = refusal(kUnavailable, Fault("the engine is stopping"));
    complete(*pending);
  }
  while (conclude_one(true)) {
  }
}

void RequestLane::begin(const Job& job, Deadline deadline) {
  Pending& pending = pending_.emplace_back(Call{job, deadline});
  pending.call.response = respond_by(kInvalid, [&] { return run_steps(pending); });
  if (callers_.empty() || pending.call.response.kind != kAnswered) {
    complete(pending);
    return;
  }
  const std::lock_guard lock(mutex_);
  uncalled_.push_back(&pending);
  changed_.notify_all();
}

Response RequestLane::run_steps(Pending& pending) {
  std::vector<const StateEntry*> unrecorded;
  for (const Pending& earlier : pending_) {
    std::ranges::transform(earlier.remembered, std::back_inserter(unrecorded),
                           [](const StateEntry& entry) { return &entry; });
  }
  QueueMemory memory(services_.store, key().queue, std::move(unrecorded));
  const Received& origin = *pending.call.job.message;
  Pipeline::Result result = Pipeline(channel_, origin, services_.store.epoch()).run_channel(memory);
  if (result.messages.empty()) {
    return refusal(kFiltered, Fault("the request was filtered", result.dropped_by));
  }
  pending.call.outputs = std::move(result.messages);
  Message& request = sole_message(pending.call.outputs);
  Response response = callers_.empty() ? make_answer(services_, channel_, origin, request.copy(), memory) : Response();
  pending.remembered = std::move(memory.added);
  return response;
}

void RequestLane::serve(Caller& caller) {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return finished_ || !uncalled_.empty(); });
    if (uncalled_.empty()) {
      return;
    }
    Pending& pending = *uncalled_.front();
    uncalled_.pop_front();
    lock.unlock();
    caller.call(pending.call);
    complete(pending);
    inbox().nudge();
  }
}

void RequestLane::complete(Pending& pending) {
  Call& call = pending.call;
  const bool leaves_traces = has_other_destinations_ || !pending.remembered.empty() || !call.state.empty();
  pending.told = call.response.kind != kAnswered || !leaves_traces;
  const Requests::Respond respond = pending.told ? claim(call) : nullptr;
  const std::lock_guard lock(mutex_);
  if (respond) {
    respond(call.response);
  }
  pending.done = true;
  changed_.notify_all();
}

Requests::Respond RequestLane::claim(Call& call) {
  Requests::Respond respond = requests_.claim(call.job.ticket.message);
  if (!respond && call.response.kind != kTimedOut) {
    call.response = refusal(kTimedOut, Fault("no answer within the reply's timeout"));
  }
  return respond;
}

bool RequestLane::conclude_one(bool wait) {
  const auto is_ready = [this](const Pending& pending) {
    return pending.done && (pending.told || !has_other_destinations_ || &pending == &pending_.front());
  };
  std::unique_lock lock(mutex_);
  auto ready = pending_.end();
  changed_.wait(lock, [&] {
    ready = std::ranges::find_if(pending_, is_ready);
    return ready != pending_.end() || pending_.empty() || !wait;
  });
  lock.unlock();
  if (ready == pending_.end()) {
    return false;
  }
  conclude(*ready);
  pending_.erase(ready);
  return true;
}

void RequestLane::conclude(Pending& pending) {
  Call& call = pending.call;
  const Requests::Respond respond = pending.told ? nullptr : claim(call);
  Progress progress{.finished = {call.job.ticket}, .outcomes = std::move(call.outcomes)};
  std::vector<Handover> handovers;
  if (call.response.kind == kAnswered) {
    handovers = issue(call.job, call.outputs, progress);
    progress.state = std::move(pending.remembered);
    std::ranges::move(call.state, std::back_inserter(progress.state));
  }
  progress.outcomes.push_back(outcome_of(call));
  log_failure(call.response, call.job.ticket.message);
  record(std::move(progress));
  if (respond) {
    const bool durable = services_.store.sync(services_.abandon);
    respond(durable ? call.response : refusal(kUnavailable, Fault("the engine stopped while its disk was failing")));
  }
  hand_over(call.job, call.outputs, handovers);
}

Outcome RequestLane::outcome_of(const Call& call) const {
  const Response& response = call.response;
  const Status failure = response.kind == kFiltered ? Status::kFiltered : Status::kRejected;
  Outcome ended = response.fault
                      ? outcome(call.job.ticket, {}, failure, response.fault->cause(), response.fault->detail())
                      : outcome(call.job.ticket, {}, Status::kDelivered, "answered");
  ended.code = response.status;
  if (response.content && response.content->size() <= kLargestContent) {
    ended.sent = response.content;
  }
  return ended;
}

void RequestLane::log_failure(const Response& response, MessageId id) {
  if (!response.fault) {
    last_failure_.clear();
  } else if (response.kind != kFiltered &&
             std::exchange(last_failure_, response.fault->cause()) != response.fault->cause()) {
    log_.warn(fmt::format("request {} got a negative answer: {}", id, last_failure_));
  }
}

}  // namespace levity
