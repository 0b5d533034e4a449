#include "channels/runtime/destination_lane.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <map>
#include <utility>

#include "channels/runtime/verdict.hpp"
#include "engine/support/text.hpp"

namespace levity {
namespace {

/// The store cannot hold more in one piece.
constexpr std::size_t kLargestOutput = 900 * kMiB;

/// What became of a ticket's parts before this process took it up.
class History {
 public:
  explicit History(const Job& job) {
    for (const Outcome& outcome : job.earlier) {
      if (outcome.status == Status::kDelivered || outcome.sequence == job.ticket.sequence) {
        known_[outcome.part] = &outcome;
      }
    }
  }

  /// Returns false for a part that is done. One that is not takes over its count of attempts.
  bool resume(Outcome& part) {
    const auto found = known_.extract(part.part);
    if (found.empty()) {
      return true;
    }
    part.attempts = found.mapped()->attempts;
    part.refusals = found.mapped()->refusals;
    part.first_tried = found.mapped()->first_tried;
    return found.mapped()->status == Status::kWaiting || found.mapped()->status == Status::kSuperseded;
  }

  /// Closes the records of waiting parts that the steps no longer give.
  void supersede_rest(Progress& progress) const {
    for (const auto& [part, outcome] : known_) {
      if (outcome->status == Status::kWaiting) {
        progress.outcomes.emplace_back(*outcome).status = Status::kSuperseded;
      }
    }
  }

 private:
  std::map<Part, const Outcome*> known_;
};

}  // namespace

DestinationLane::DestinationLane(Services& services, const ChannelDefinition& channel, QueueId channel_queue,
                                 const DestinationDefinition& destination, LaneKey key, Sequence stored_through)
    : Lane(services, channel, channel.queue_of(destination), key, stored_through),
      channel_queue_(channel_queue),
      definition_(destination),
      given_up_key_(fmt::format("given up in lane {}", key.lane)),
      given_up_(static_cast<std::size_t>(
          parse_integer(services.store.recall(key.queue, given_up_key_).value_or("")).value_or(0))) {}

bool DestinationLane::work() {
  if (!destination_) {
    destination_ = definition_.factory.open({log_, services_.stopping, services_.abandon});
  }
  while (items_.size() < destination_->batch_size() && (current_ || (current_ = inbox().take()))) {
    expand(*current_);
    current_.reset();
  }
  if (items_.empty()) {
    return false;
  }
  if (items_.front().outcome.status == Status::kWaiting) {
    send();
  } else {
    settle_head();
  }
  return true;
}

void DestinationLane::expand(Work& work) {
  const Job& job = work.job;
  QueueMemory memory(services_.store, key().queue);
  std::vector<Item> items = run_steps(work, memory);
  Progress progress{.state = std::move(memory.added)};
  History history(job);
  std::erase_if(items, [&](Item& item) { return !history.resume(item.outcome); });
  history.supersede_rest(progress);
  if (items.empty()) {
    progress.finished = {job.ticket};
    services_.store.record(std::move(progress), services_.stopping);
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
    if (bytes->size() > kLargestOutput) {
      throw Fault("the steps made it larger than 900 MiB");
    }
    outcome.sent_unchanged = *bytes == *item.origin->content;
    outcome.sent = std::move(bytes);
  });
  if (fault) {
    outcome.status = Status::kSetAside;
    outcome.cause = fault->cause();
  }
  return !fault;
}

void DestinationLane::send() {
  std::list<Run> runs;
  std::vector<Outgoing> batch;
  for (Item& item : items_) {
    if (item.outcome.status != Status::kWaiting || batch.size() == destination_->batch_size() || !serialise(item)) {
      break;
    }
    runs.push_back(Pipeline(channel_, *item.origin, services_.store.epoch()).sending(definition_, item.outcome.part));
    batch.push_back({item.outcome.sent, {item.message, runs.back()}});
  }
  for (Report& report : batch.empty() ? std::vector<Report>() : destination_->deliver(batch)) {
    if (!take_report(std::move(report))) {
      return;
    }
    settle_head();
  }
}

bool DestinationLane::take_report(Report report) {
  using enum Verdict::Next;
  Outcome& outcome = items_.front().outcome;
  const Verdict verdict = judge(definition_.policy, report, outcome.refusals, given_up_);
  ++outcome.attempts;
  outcome.refusals += verdict.refusal ? 1 : 0;
  outcome.last_tried = services_.clock();
  outcome.code = std::move(report.code);
  outcome.cause = std::move(report.cause);
  outcome.detail = std::move(report.detail);
  outcome.reply = std::move(report.reply);
  if (verdict.next == kDelivered || verdict.next == kSetAside || verdict.next == kGiveUp) {
    outcome.status = verdict.next == kDelivered ? Status::kDelivered : Status::kSetAside;
    count_given_up(verdict.next == kDelivered ? 0 : given_up_ + (verdict.next == kGiveUp ? 1 : 0));
    recovered();
    return true;
  }
  services_.store.record({.outcomes = {outcome}}, services_.stopping);
  if (verdict.next == kRetry) {
    pause_for(verdict.delay, services_.stopping);
    return false;
  }
  if (verdict.next == kWaitForSick && !std::exchange(reported_sick_, true)) {
    log_.error(fmt::format(
        "the receiver refused {} messages in a row, so it seems sick; no more are set aside until it takes message {}",
        given_up_, outcome.message));
  }
  back_off(fmt::format("message {}: {}", outcome.message, outcome.cause));
  return false;
}

void DestinationLane::count_given_up(std::size_t count) {
  if (count != std::exchange(given_up_, count)) {
    items_.front().also.state.push_back({key().queue, given_up_key_, std::to_string(count)});
    reported_sick_ = false;
  }
}

void DestinationLane::settle_head() {
  Item item = std::move(items_.front());
  items_.pop_front();
  const Sequence sequence = item.outcome.sequence;
  const Part part = item.outcome.part;
  const bool set_aside = item.outcome.status == Status::kSetAside;
  if (set_aside) {
    log_set_aside(item.outcome);
  } else {
    position_->advance(sequence, part);
  }
  item.also.outcomes.push_back(std::move(item.outcome));
  services_.store.record(std::move(item.also), services_.stopping);
  // The position must not pass a refusal that the store could still forget.
  if (set_aside && !services_.store.sync(services_.stopping)) {
    items_.clear();
  }
}

}  // namespace levity
