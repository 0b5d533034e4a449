#include "service/testing/play.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/expression/members.hpp"
#include "engine/record_reader.hpp"
#include "transformers/common.hpp"

namespace levity::cli {
namespace {

class MockedStep final : public Step {
 public:
  MockedStep(const std::string& name, const std::vector<Mock>& mocks, std::set<std::string>& unmocked)
      : name_(name), mocks_(mocks), unmocked_(unmocked) {}

  void apply(const Context& context, Emit emit) const override {
    const auto mock =
        std::ranges::find_if(mocks_, [&](const Mock& each) { return !each.when || each.when->test(context); });
    if (mock == mocks_.end()) {
      unmocked_.insert(name_);
      throw Fault("none of its mocks is for this message");
    }
    if (const std::optional<std::string>& failure = mock->failure) {
      throw Fault(*failure);
    }
    for (const Assignment& assignment : mock->assignments) {
      transformers::assign(assignment, context);
    }
    if (!mock->drops) {
      emit(context.message);
    }
  }

 private:
  const std::string& name_;
  const std::vector<Mock>& mocks_;
  std::set<std::string>& unmocked_;
};

class Player final : public Observer {
 public:
  Player(const Case& test, const ChannelDefinition& channel, Observations& seen)
      : channel_(channel),
        trial_(channel),
        seen_(seen),
        response_(test.response),
        now_(test.now),
        next_id_(test.first_id) {
    for (const auto& [name, mocks] : test.mocks) {
      mocked_.try_emplace(name, name, mocks, seen.unmocked);
    }
  }

  void entered(const std::string& /*step*/, Message& /*message*/) override {}
  void emitted(const std::string& /*step*/, Message& /*message*/) override {}
  void dropped(const std::string& /*step*/) override {}
  void warn(const std::string& /*warning*/) override {}

  const Step* stand_in(const std::string& name) override {
    return mocked_.contains(name) ? &mocked_.at(name) : nullptr;
  }

  /// `number` counts the test's inputs from 1.
  void receive(const TestInput& input, std::size_t number) {
    const Content& content = input.content;
    const std::string name = content.file.empty() ? fmt::format("input {}", number) : content.file;
    now_ += input.after;
    std::size_t row = 0;
    try {
      RecordReader(*channel_.format, channel_.charsets).feed(content.bytes, true, [&](const Record& record) {
        const std::string source = fmt::format("{}, line {}", name, record.line);
        const auto origin = std::make_shared<const Received>(next_id_++, now_, meta_of(input, record, ++row),
                                                             share(std::string(record.content)));
        pass_on(source, origin, record.flaw.empty() ? trial_.run_channel(*origin, *this) : refusal(record.flaw));
      });
    } catch (const Fault& fault) {
      pass_on(name, nullptr, refusal(fault.describe()));
    }
  }

 private:
  static std::vector<Ending> refusal(std::string_view cause) {
    std::vector<Ending> endings;
    endings.push_back({Ending::Kind::kFailed, std::string(cause)});
    return endings;
  }

  /// Of two values with one name, the first is read.
  static TextPairs meta_of(const TestInput& input, const Record& record, std::size_t row) {
    TextPairs meta;
    for (const auto& [name, value] : input.meta) {
      meta.emplace_back(meta_key(name), value);
    }
    meta.emplace_back("file", std::filesystem::path(input.content.file).filename());
    meta.emplace_back("row", std::to_string(row));
    meta.emplace_back("line", std::to_string(record.line));
    meta.insert(meta.end(), record.meta.begin(), record.meta.end());
    return meta;
  }

  void pass_on(const std::string& source, const ReceivedPtr& origin, std::vector<Ending> endings) {
    const Ending& first = endings.front();
    for (const std::string& place : places_in(channel_)) {
      std::vector<Observed>& observed = seen_.endings[place];
      if (first.kind != Ending::Kind::kDelivered) {
        observed.push_back({source, origin, {first.kind, first.cause}, true});
      }
    }
    for (const DestinationDefinition& destination : channel_.destinations) {
      if (first.kind == Ending::Kind::kDelivered && destination.enabled) {
        std::vector<Ending> sent = trial_.run_destination(destination, *origin, endings, *this);
        follow(destination, source, origin, sent);
        add(seen_.endings[destination.name], source, origin, std::move(sent));
      }
    }
    if (first.kind == Ending::Kind::kDelivered && channel_.reply && channel_.reply->from.empty()) {
      add(kReplyKey, source, trial_.run_reply(*origin, endings, {}, *this));
    }
    add(seen_.endings[""], source, origin, std::move(endings));
  }

  /// What comes of a destination's response.
  void follow(const DestinationDefinition& destination, const std::string& source, const ReceivedPtr& origin,
              const std::vector<Ending>& sent) {
    if (!response_) {
      return;
    }
    const Report& report = *response_;
    for (const Ending& ending : sent) {
      if (destination.response && ending.kind == Ending::Kind::kDelivered) {
        add(response_key(destination), source,
            trial_.run_response(destination.response->rules, *origin, ending.message, report, *this));
      }
    }
    const Ending& first = sent.front();
    if (channel_.answers_from(destination) && first.kind == Ending::Kind::kDelivered) {
      add(kReplyKey, source, trial_.run_reply(*origin, sent, report, *this));
    } else if (channel_.answers_from(destination)) {
      seen_.endings[kReplyKey].push_back({source, origin, {first.kind, first.cause}, true});
    }
  }

  void add(const std::string& place, const std::string& source, Sequel sequel) {
    add(seen_.endings[place], source, sequel.origin, std::move(sequel.endings));
  }

  static void add(std::vector<Observed>& observed, const std::string& source, const ReceivedPtr& origin,
                  std::vector<Ending> endings) {
    for (Ending& ending : endings) {
      observed.push_back({source, origin, std::move(ending)});
    }
  }

  const ChannelDefinition& channel_;
  Trial trial_;
  Observations& seen_;
  std::map<std::string, MockedStep> mocked_;
  const std::optional<Report>& response_;
  Time now_;
  MessageId next_id_;
};

}  // namespace

Observations play(const Case& test, const ChannelDefinition& channel) {
  Observations seen;
  Player player(test, channel, seen);
  for (std::size_t i = 0; i < test.inputs.size(); ++i) {
    player.receive(test.inputs[i], i + 1);
  }
  return seen;
}

}  // namespace levity::cli
