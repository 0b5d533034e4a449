#include "channels/runtime/caller.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "channels/responses.hpp"
#include "channels/runtime/lane.hpp"
#include "channels/runtime/requests.hpp"
#include "channels/runtime/verdict.hpp"

namespace levity {
namespace {

using enum Response::Kind;

Response negative(const Report& report, Deadline deadline) {
  if (report.kind == Report::Kind::kUnreachable) {
    return refusal(after({}) >= deadline ? kTimedOut : kFailed, Fault(report.cause));
  }
  Response response = refusal(kRefused, Fault(report.cause));
  response.status = report.code;
  if (!report.reply.empty() && !report.reply_format.empty()) {
    response.content = share(report.reply);
    response.format = report.reply_format;
  }
  return response;
}

}  // namespace

Response respond_by(Response::Kind kind, FunctionRef<Response()> work) {
  Response response;
  try {
    std::optional<Fault> fault = fault_of([&] { response = work(); });
    return fault ? refusal(kind, std::move(*fault)) : response;
  } catch (const TryLater& later) {
    return refusal(kFailed, Fault(later.what()));
  }
}

Response make_answer(Services& services, const ChannelDefinition& channel, const Received& origin, Message message,
                     Memory& memory) {
  const ReplyDefinition& reply = reply_in(channel);
  const Pipeline pipeline(channel, origin, services.store.epoch());
  Pipeline::Result result = pipeline.run_afterwards(reply.rules.steps, std::move(message), "reply", memory);
  if (result.messages.empty()) {
    return refusal(kFiltered, Fault("the answer was filtered", result.dropped_by));
  }
  return answer_with(reply, pipeline, sole_message(result.messages));
}

void Caller::call(Call& call) {
  QueueMemory memory(services_.store, key_.queue);
  call.response = respond_by(kInvalid, [&] {
    if (!destination_.enabled || destination_.paused) {
      return refusal(kUnavailable, Fault("the destination that answers is paused or not enabled"));
    }
    Pipeline::Result result = Pipeline(channel_, *call.job.message, services_.store.epoch())
                                  .run_destination(destination_, sole_message(call.outputs).copy(), 0, memory);
    if (result.messages.empty()) {
      return refusal(kFiltered, Fault("the request was filtered", result.dropped_by));
    }
    return send(call, sole_message(result.messages), memory);
  });
  std::ranges::move(memory.added, std::back_inserter(call.state));
}

Response Caller::send(Call& call, Message& request, Memory& memory) {
  const Received& origin = *call.job.message;
  Outcome outcome{.message = origin.id,
                  .queue = key_.queue,
                  .sequence = origin.id,
                  .part = {0, 1, 0, 1},
                  .config = channel_.version,
                  .first_tried = services_.clock(),
                  .sent = request.document->bytes()};
  if (outcome.sent->size() > kLargestContent) {
    throw Fault("the steps made it larger than 900 MiB");
  }
  if (services_.stopping.stop_requested()) {
    return refusal(kUnavailable, Fault("the engine is stopping"));
  }
  if (after({}) >= call.deadline) {
    return refusal(kTimedOut, Fault("its turn did not come within the reply's timeout"));
  }
  Run run = Pipeline(channel_, origin, services_.store.epoch()).sending(destination_, outcome.part);
  const std::array sent{Outgoing{outcome.sent, {request, run}, key_of(origin, outcome), call.deadline}};
  const Report report = sender_.deliver(sent).front();
  const bool delivered = report.kind != Report::Kind::kUnreachable &&
                         judge(destination_.policy, report, 0, 0).next == Verdict::Next::kDelivered;
  outcome.status = delivered ? Status::kDelivered : Status::kRejected;
  outcome.sent_unchanged = *outcome.sent == *origin.content;
  note_attempt(outcome, report, services_.clock());
  call.outcomes.push_back(std::move(outcome));
  if (auto remembered = sender_.pass_on(sent.front(), report)) {
    std::ranges::move(*remembered, std::back_inserter(call.state));
  }
  return delivered ? answer(sent.front(), report, memory) : negative(report, call.deadline);
}

Response Caller::answer(const Outgoing& sent, const Report& report, Memory& memory) {
  return respond_by(kFailed, [&] {
    const ReplyDefinition& reply = reply_in(channel_);
    Response response = make_answer(services_, channel_, origin_of_response(sent.context.run.origin, report),
                                    read_response(channel_, reply.rules, report, sent.context.message), memory);
    // The destination's code is about its own response, and steps may have made another of it.
    if (response.kind == kAnswered && !reply.status && reply.rules.steps.empty()) {
      response.status = report.code;
    }
    return response;
  });
}

}  // namespace levity
