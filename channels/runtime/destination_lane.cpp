#include "channels/runtime/destination_lane.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <list>
#include <utility>

#include "channels/runtime/history.hpp"
#include "channels/runtime/verdict.hpp"
#include "engine/support/text.hpp"

namespace levity {
namespace {

/// A batch ends with the message that takes it past this.
constexpr std::size_t kMostBatchBytes = 4 * kMiB;
/// The clock may be set, so a lane that waits for a time of day looks at it this often.
constexpr Duration kLongestSleep{1000};

}  // namespace

DestinationLane::DestinationLane(Services& services, const ChannelDefinition& channel, QueueId channel_queue,
                                 const DestinationDefinition& destination, LaneKey key, Sequence stored_through)
    : Lane(services, channel, channel.queue_of(destination), key, stored_through),
      channel_queue_(channel_queue),
      definition_(destination),
      sender_(services, channel, destination, key,
              [this](std::uint64_t sent_key, Report refusal) { return take_back(sent_key, std::move(refusal)); }),
      given_up_key_(fmt::format("given up in lane {}", key.lane)),
      given_up_(static_cast<std::size_t>(
          parse_integer(services.store.recall(key.queue, given_up_key_).value_or("")).value_or(0))) {}

bool DestinationLane::work() {
  sender_.destination();
  wake_destination();
  try {
    if (items_.empty() || items_.front().outcome.status == Status::kWaiting) {
      gather();
    }
  } catch (const TryLater&) {
    if (items_.empty()) {
      throw;  // Otherwise what stands before it goes first.
    }
  }
  if (items_.empty()) {
    recovered();
    return false;
  }
  if (items_.front().outcome.status == Status::kWaiting) {
    send();
  } else {
    settle_head();
  }
  return true;
}

void DestinationLane::finish() {
  if (Destination* destination = sender_.opened()) {
    destination->finish();
  }
}

std::optional<Duration> DestinationLane::patience() const {
  const auto due = sender_.opened() != nullptr ? sender_.opened()->due() : std::nullopt;
  if (!due) {
    return std::nullopt;
  }
  return std::clamp(std::chrono::ceil<Duration>(*due - services_.clock()), Duration(), kLongestSleep);
}

void DestinationLane::wake_destination() {
  if (patience() != Duration()) {
    return;
  }
  try {
    sender_.destination().wake();
  } catch (const std::exception& error) {
    throw TryLater(error.what());
  }
}

void DestinationLane::rest(Duration delay) {
  while (delay > Duration()) {
    const Duration spell = std::min(delay, patience().value_or(delay));
    if (!pause_for(spell, services_.stopping)) {
      return;
    }
    delay -= spell;
    wake_destination();
  }
}

void DestinationLane::gather() {
  std::size_t bytes = 0;
  std::size_t weighed = 0;
  while (items_.size() < sender_.destination().batch_size()) {
    for (; weighed < items_.size(); ++weighed) {
      const Item& item = items_[weighed];
      bytes += item.origin->content->size() + (item.message.document ? item.message.footprint() : 0);
    }
    if (bytes >= kMostBatchBytes) {
      return;
    }
    // It may be set aside for crashing the engine. That must be on record before the next can crash it.
    if (!items_.empty() && items_.back().outcome.status == Status::kSetAside) {
      return;
    }
    if (!current_) {
      current_ = inbox().take();
    }
    Work* work = current_ ? &*current_ : nullptr;
    if (work == nullptr || (work->job.ticket.is_retry() && !refresh_history(work->job))) {
      return;
    }
    expand(*work);
    current_.reset();
  }
}

bool DestinationLane::refresh_history(Job& job) {
  if (!items_.empty() || !services_.store.sync(services_.stopping)) {
    return false;
  }
  for (Job& stored : services_.store.read(key(), job.ticket.sequence - 1, job.ticket.sequence)) {
    job.earlier = std::move(stored.earlier);
  }
  return true;
}

std::vector<const StateEntry*> DestinationLane::unrecorded_state() const {
  std::vector<const StateEntry*> entries;
  for (const Item& item : items_) {
    for (const StateEntry& entry : item.also.state) {
      entries.push_back(&entry);
    }
  }
  return entries;
}

void DestinationLane::expand(Work& work) {
  const Job& job = work.job;
  QueueMemory memory(services_.store, key().queue, unrecorded_state());
  std::vector<Item> items = run_steps(work, memory);
  Progress progress{.state = std::move(memory.added)};
  History history(job, channel_.version);
  std::erase_if(items, [&](Item& item) {
    const bool comparable = history.has_moved_parts() && item.outcome.status == Status::kWaiting && serialise(item);
    return (comparable && history.take_sent(*item.outcome.sent)) || !history.resume(item.outcome);
  });
  history.supersede_rest(progress);
  if (items.empty()) {
    progress.finished = {job.ticket};
    record(std::move(progress));
    return;
  }
  items.front().also = std::move(progress);
  items.back().also.finished = {job.ticket};
  for (Item& item : items) {
    if (item.outcome.status == Status::kWaiting && position_->passed(job.ticket.sequence, item.outcome.part) &&
        serialise(item)) {
      item.outcome.status = Status::kDelivered;
      item.outcome.cause = "sent just before the engine died; the reply was not kept";
      ++item.outcome.attempts;
    }
    items_.push_back(std::move(item));
  }
}

std::vector<DestinationLane::Item> DestinationLane::run_steps(Work& work, QueueMemory& memory) {
  const Job& job = work.job;
  const Ticket& ticket = job.ticket;
  std::vector<Message> inputs = std::exchange(work.inputs, {});
  const bool whole = ticket.share.empty();
  const bool afresh = inputs.empty();
  std::vector<Item> items;
  if (afresh) {
    // The channel's steps run again, as they are configured now. What they remember was recorded the first time.
    QueueMemory channel_memory(services_.store, channel_queue_);
    Pipeline::Result result;
    auto fault = guarded(ticket, [&] {
      result = Pipeline(channel_, *job.message, services_.store.epoch()).run_channel(channel_memory);
    });
    if (!fault && !whole && result.messages.size() != ticket.inputs) {
      fault = Fault("the channel's steps now split it differently, after its parts were spread over lanes");
    }
    if (fault || result.messages.empty()) {
      items.push_back({job.message, fault ? outcome(ticket, {}, Status::kSetAside, fault->cause(), fault->detail())
                                          : outcome(ticket, {}, Status::kFiltered, result.dropped_by)});
      return items;
    }
    inputs = std::move(result.messages);
  }
  const auto count = static_cast<std::uint32_t>(whole ? inputs.size() : ticket.share.size());
  for (std::uint32_t i = 0; i < count; ++i) {
    const Part part{whole ? i : ticket.share[i], whole ? count : ticket.inputs};
    add_parts(job, std::move(inputs[afresh ? part.input : i]), part, items, memory);
  }
  return items;
}

void DestinationLane::add_parts(const Job& job, Message input, Part part, std::vector<Item>& items,
                                QueueMemory& memory) {
  const std::size_t remembered = memory.added.size();
  Pipeline::Result result;
  const auto fault = guarded(job.ticket, [&] {
    result = Pipeline(channel_, *job.message, services_.store.epoch())
                 .run_destination(definition_, std::move(input), part.input, memory);
  });
  if (fault) {
    memory.added.resize(remembered);
    items.push_back({job.message, outcome(job.ticket, part, Status::kSetAside, fault->cause(), fault->detail())});
    return;
  }
  if (result.messages.empty()) {
    items.push_back({job.message, outcome(job.ticket, part, Status::kFiltered, result.dropped_by)});
  }
  part.outputs = static_cast<std::uint32_t>(result.messages.size());
  for (Message& message : result.messages) {
    items.push_back({job.message, outcome(job.ticket, part, Status::kWaiting), std::move(message)});
    ++part.output;
  }
}

bool DestinationLane::serialise(Item& item) {
  Outcome& outcome = item.outcome;
  const auto fault = guarded({key(), outcome.sequence}, [&] {
    Bytes bytes = outcome.sent ? outcome.sent : item.message.document->bytes();
    if (bytes->size() > kLargestContent) {
      throw Fault("the steps made it larger than 900 MiB");
    }
    outcome.sent_unchanged = *bytes == *item.origin->content;
    outcome.sent = std::move(bytes);
  });
  if (fault) {
    outcome.status = Status::kSetAside;
    outcome.cause = fault->cause();
    outcome.detail = fault->detail();
  }
  return !fault;
}

std::vector<Outgoing> DestinationLane::next_batch(std::list<Run>& runs) {
  std::vector<Outgoing> batch;
  std::size_t bytes = 0;
  for (Item& item : items_) {
    if (item.outcome.status == Status::kSetAside || batch.size() == sender_.destination().batch_size() ||
        bytes >= kMostBatchBytes) {
      break;
    }
    if (item.outcome.status != Status::kWaiting) {
      continue;
    }
    if (!serialise(item)) {
      break;
    }
    bytes += item.outcome.sent->size();
    runs.push_back(Pipeline(channel_, *item.origin, services_.store.epoch()).sending(definition_, item.outcome.part));
    batch.push_back({item.outcome.sent, {item.message, runs.back()}, key_of(*item.origin, item.outcome)});
  }
  return batch;
}

void DestinationLane::send() {
  std::list<Run> runs;
  const std::vector<Outgoing> batch = next_batch(runs);
  if (batch.empty()) {
    return;
  }
  auto sent = batch.begin();
  for (Report& report : sender_.deliver(batch)) {
    while (items_.front().outcome.status != Status::kWaiting) {
      settle_head();  // It stood between two of the batch, and needed no sending.
    }
    if (!conclude(*sent++, std::move(report))) {
      return;
    }
  }
}

bool DestinationLane::conclude(const Outgoing& sent, Report report) {
  const bool provisional = report.provisional;
  const std::optional<Report> response = definition_.response ? std::optional(report) : std::nullopt;
  if (!take_report(std::move(report))) {
    return false;
  }
  Item& head = items_.front();
  if (provisional) {
    provisional_.add(sent.key, head.outcome);
  }
  if (response) {
    auto remembered = sender_.pass_on(sent, *response);
    if (!remembered) {
      return false;  // It is sent again at the next start, for its response.
    }
    std::ranges::move(*remembered, std::back_inserter(head.also.state));
  }
  return settle_head();
}

bool DestinationLane::take_back(std::uint64_t sent_key, Report refusal) {
  std::optional<Outcome> outcome = provisional_.take(sent_key);
  if (!outcome) {
    return false;
  }
  const bool accepted = judge(definition_.policy, refusal, 0, 0).next == Verdict::Next::kDelivered;
  outcome->queue = key().queue;
  outcome->config = channel_.version;
  outcome->status = accepted ? Status::kDelivered : Status::kSetAside;
  outcome->refusals = accepted ? 0 : 1;
  --outcome->attempts;  // The refusal is about the last one.
  note_attempt(*outcome, std::move(refusal), services_.clock());
  record({.outcomes = {std::move(*outcome)}});
  return true;
}

bool DestinationLane::take_report(Report report) {
  using enum Verdict::Next;
  Outcome& outcome = items_.front().outcome;
  const Verdict verdict = judge(definition_.policy, report, outcome.refusals, given_up_);
  const Duration asked_for = report.retry_after;
  outcome.refusals += verdict.refusal ? 1 : 0;
  note_attempt(outcome, std::move(report), services_.clock());
  if (verdict.next == kDelivered || verdict.next == kSetAside || verdict.next == kGiveUp) {
    outcome.status = verdict.next == kDelivered ? Status::kDelivered : Status::kSetAside;
    count_given_up(verdict.next == kDelivered ? 0 : given_up_ + (verdict.next == kGiveUp ? 1 : 0));
    return true;
  }
  record({.outcomes = {outcome}});
  if (verdict.next == kRetry) {
    rest(std::max(verdict.delay, asked_for));
    return false;
  }
  if (verdict.next == kWaitForSick && !std::exchange(reported_sick_, true)) {
    log_.error(fmt::format(
        "the receiver refused {} messages in a row, so it seems sick; no more are set aside until it takes message {}",
        given_up_, outcome.message));
  }
  back_off(fmt::format("message {}: {}", outcome.message, outcome.cause));
  rest(asked_for);
  return false;
}

void DestinationLane::count_given_up(std::size_t count) {
  if (count != std::exchange(given_up_, count)) {
    items_.front().also.state.push_back({key().queue, given_up_key_, std::to_string(count)});
    reported_sick_ = false;
  }
}

bool DestinationLane::settle_head() {
  Item item = std::move(items_.front());
  items_.pop_front();
  if (item.outcome.status != Status::kSetAside) {
    position_->advance(item.outcome.sequence, item.outcome.part);
  }
  recovered();
  item.also.outcomes.push_back(std::move(item.outcome));
  return record(std::move(item.also));
}

}  // namespace levity
