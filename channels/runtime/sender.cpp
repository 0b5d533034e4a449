#include "channels/runtime/sender.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "channels/responses.hpp"
#include "channels/runtime/holdings.hpp"
#include "channels/runtime/lane.hpp"
#include "channels/runtime/switchboard.hpp"
#include "engine/support/hash.hpp"

namespace levity {

// The time of receipt is in it because a store that is restored from a backup gives ids out again.
std::uint64_t key_of(const Received& origin, const Outcome& outcome) {
  const Part& part = outcome.part;
  const std::array<std::uint64_t, 6> identity{origin.id,   outcome.sequence, part.input,
                                              part.inputs, part.output,      part.outputs};
  return checksum({reinterpret_cast<const char*>(identity.data()), sizeof(identity)},
                  static_cast<std::uint64_t>(origin.time.time_since_epoch().count()));
}

void note_attempt(Outcome& outcome, Report report, Time now) {
  ++outcome.attempts;
  outcome.last_tried = now;
  outcome.code = std::move(report.code);
  outcome.cause = std::move(report.cause);
  outcome.detail = std::move(report.detail);
  outcome.reply = std::move(report.reply);
}

Sender::Sender(Services& services, const ChannelDefinition& channel, const DestinationDefinition& definition,
               LaneKey key, RefusedLate refused_late)
    : services_(services),
      channel_(channel),
      definition_(definition),
      key_(key),
      queue_name_(channel.queue_of(definition)),
      log_(services.log.about(queue_name_)),
      refused_late_(std::move(refused_late)) {}

Destination& Sender::destination() {
  if (destination_) {
    return *destination_;
  }
  const DestinationContext context{.log = log_,
                                   .stopping = services_.stopping,
                                   .abandon = services_.abandon,
                                   .clock = services_.clock,
                                   .folder = folder_of(services_.data, key_.queue),
                                   .lane = key_.lane,
                                   .parallel = definition_.lanes > 1,
                                   .commit_reports = [this] { return services_.store.sync(services_.stopping); },
                                   .refused_late = refused_late_,
                                   .forward =
                                       [this](const std::string& channel, std::span<const Forwarded> messages) {
                                         return services_.switchboard.forward(queue_name_, channel, messages);
                                       },
                                   .wants_replies = definition_.response || channel_.answers_from(definition_)};
  try {
    destination_ = definition_.factory.open(context);
  } catch (const Fault& fault) {
    throw TryLater(fault.cause());
  }
  return *destination_;
}

std::vector<Report> Sender::deliver(std::span<const Outgoing> batch) {
  try {
    if (definition_.response) {
      services_.switchboard.require(definition_.response->channel);
    }
    std::vector<Report> reports = destination().deliver(batch);
    if (reports.empty() || reports.size() > batch.size()) {
      throw std::logic_error("its reports do not fit the batch");
    }
    return reports;
  } catch (const Fault& fault) {
    return {{Report::Kind::kRefused, "", fault.cause(), fault.detail()}};
  } catch (const TryLater& later) {
    return {{Report::Kind::kUnreachable, "", later.what()}};
  } catch (const std::exception& error) {
    destination_.reset();  // Its connection may be in the middle of a message.
    return {{Report::Kind::kRefused, "", "the destination broke down", error.what()}};
  }
}

std::optional<std::vector<StateEntry>> Sender::pass_on(const Outgoing& sent, const Report& report) {
  BackOff back_off;
  std::string waiting_for;
  do {
    try {
      QueueMemory memory(services_.store, key_.queue);
      // What came while a message went unanswered is no response to it.
      if (definition_.response && report.kind != Report::Kind::kUnreachable) {
        forward_response(*definition_.response, sent, report, memory);
      }
      return std::move(memory.added);
    } catch (const TryLater& later) {
      if (std::exchange(waiting_for, later.what()) != later.what()) {
        log_.warn("waiting to pass a response on: " + waiting_for);
      }
    }
  } while (after({}) < sent.deadline.value_or(Deadline::max()) && pause_for(back_off.next(), services_.stopping));
  return std::nullopt;
}

void Sender::forward_response(const ResponseRoute& route, const Outgoing& sent, const Report& report, Memory& memory) {
  if (report.reply.empty() && (report.kind != Report::Kind::kDelivered || route.rules.steps.empty())) {
    return;
  }
  const Received origin = origin_of_response(sent.context.run.origin, report);
  const auto fault = fault_of([&] {
    Pipeline::Result result =
        Pipeline(channel_, origin, services_.store.epoch())
            .run_afterwards(route.rules.steps, read_response(channel_, route.rules, report, sent.context.message),
                            std::to_string(sent.context.run.seed), memory);
    std::vector<Forwarded> messages;
    for (const Message& message : result.messages) {
      if (Bytes content = message.document->bytes(); !content->empty()) {
        messages.push_back({std::move(content), std::string(message.document->format()), origin,
                            sent.key + messages.size(), origin.meta});
      }
    }
    forward_all(route.channel, messages);
  });
  if (fault) {
    forward_all(route.channel, std::array{Forwarded{share(report.reply), "", origin, ~sent.key, origin.meta, fault}});
    log_.warn(fmt::format("the response to message {} is kept as rejected in `{}`: {}", origin.id, route.channel,
                          fault->cause()));
  }
}

void Sender::forward_all(const std::string& channel, std::span<const Forwarded> messages) {
  while (!messages.empty()) {
    messages = messages.subspan(services_.switchboard.forward(queue_name_, channel, messages));
  }
}

}  // namespace levity
