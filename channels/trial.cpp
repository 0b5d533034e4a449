#include "channels/trial.hpp"

#include "channels/responses.hpp"
#include "engine/support/text.hpp"

namespace levity {
namespace {

using Remembered = std::map<std::string, std::string>;

class TrialMemory final : public Memory {
 public:
  explicit TrialMemory(Remembered& entries) : entries_(entries) {}

  std::optional<std::string> recall(const std::string& key) override {
    return entries_.contains(key) ? std::optional(entries_.at(key)) : std::nullopt;
  }
  void remember(std::string key, std::string value, Time /*until*/) override {
    added_[std::move(key)] = std::move(value);
  }

  /// Keeps what has been added since the last call, or forgets it.
  void settle(bool keep) {
    for (auto& [key, value] : added_) {
      if (keep) {
        entries_[key] = std::move(value);
      }
    }
    added_.clear();
  }

 private:
  Remembered& entries_;
  Remembered added_;
};

void add_endings(std::vector<Ending>& endings, TrialMemory& memory, FunctionRef<Pipeline::Result()> run) {
  try {
    Pipeline::Result result = run();
    memory.settle(true);
    if (result.messages.empty()) {
      endings.push_back({Ending::Kind::kFiltered, result.dropped_by});
    }
    for (Message& message : result.messages) {
      endings.push_back({.message = std::move(message)});
    }
  } catch (const Fault& fault) {
    memory.settle(false);
    endings.push_back({Ending::Kind::kFailed, fault.describe()});
  }
}

/// Why the parts cannot be shared out among the destination's lanes; empty if they can.
std::string ordering_fault(const Pipeline& pipeline, const DestinationDefinition& destination,
                           const std::vector<Ending>& inputs) {
  try {
    for (std::uint32_t index = 0; destination.order_by && index < inputs.size(); ++index) {
      Message input = inputs[index].message.copy();
      Run run = pipeline.sending(destination, {index});
      (*destination.order_by)({input, run}).text();
    }
    return "";
  } catch (const Fault& fault) {
    return "order_by: " + fault.describe();
  }
}

/// A message can still fail as it is written out, such as one with a value too wide for its column.
void serialise(Ending& ending) {
  try {
    if (ending.kind == Ending::Kind::kDelivered) {
      ending.message.document->bytes();
    }
  } catch (const Fault& fault) {
    ending = {Ending::Kind::kFailed, fault.describe()};
  }
}

}  // namespace

std::vector<Ending> Trial::run_channel(const Received& origin, Observer& observer) {
  std::vector<Ending> endings;
  TrialMemory memory(remembered_[""]);
  add_endings(endings, memory, [&] { return Pipeline(channel_, origin, 0, &observer).run_channel(memory); });
  return endings;
}

std::vector<Ending> Trial::run_destination(const DestinationDefinition& destination, const Received& origin,
                                           const std::vector<Ending>& inputs, Observer& observer) {
  const Pipeline pipeline(channel_, origin, 0, &observer);
  std::vector<Ending> endings;
  if (std::string cause = ordering_fault(pipeline, destination, inputs); !cause.empty()) {
    endings.push_back({Ending::Kind::kFailed, std::move(cause)});
    return endings;
  }
  TrialMemory memory(remembered_[destination.name]);
  for (std::uint32_t index = 0; index < inputs.size(); ++index) {
    add_endings(endings, memory,
                [&] { return pipeline.run_destination(destination, inputs[index].message.copy(), index, memory); });
  }
  for (Ending& ending : endings) {
    serialise(ending);
  }
  return endings;
}

Sequel Trial::run_reply(const Received& origin, const std::vector<Ending>& inputs, const Report& report,
                        Observer& observer) {
  const ReplyDefinition& reply = reply_in(channel_);
  Received extended = reply.from.empty() ? origin : origin_of_response(origin, report);
  const Pipeline pipeline(channel_, extended, 0, &observer);
  TrialMemory memory(remembered_["/reply"]);
  std::vector<Ending> endings;
  add_endings(endings, memory, [&] {
    check_single(inputs.size());
    const Message& request = inputs.front().message;
    Pipeline::Result result = pipeline.run_afterwards(
        reply.rules.steps, reply.from.empty() ? request.copy() : read_response(channel_, reply.rules, report, request),
        "reply", memory);
    if (!result.messages.empty()) {
      const Response answer = answer_with(reply, pipeline, sole_message(result.messages));
      for (const auto& [name, value] : answer.headers) {
        extended.meta.emplace(extended.meta.begin(), "header." + ascii_lower(name), value);
      }
      extended.meta.emplace(extended.meta.begin(), "status", answer.status);
    }
    return result;
  });
  return {std::make_shared<const Received>(std::move(extended)), std::move(endings)};
}

Sequel Trial::run_response(const ResponseRules& rules, const Received& origin, const Message& sent,
                           const Report& report, Observer& observer) {
  Sequel sequel{std::make_shared<const Received>(origin_of_response(origin, report)), {}};
  TrialMemory memory(remembered_["/response"]);
  add_endings(sequel.endings, memory, [&] {
    return Pipeline(channel_, *sequel.origin, 0, &observer)
        .run_afterwards(rules.steps, read_response(channel_, rules, report, sent), "response", memory);
  });
  return sequel;
}

}  // namespace levity
