#include <gmock/gmock.h>

#include <atomic>
#include <cstdlib>

#include "tests/channels/runtime/rig.hpp"

namespace levity::test {
namespace {

using enum Report::Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kSplit = "steps: [{split: OBX}]";
constexpr const char* kSetAside =
    "SELECT message || ': ' || cause || ': ' || detail FROM journey WHERE status = 'set aside' ORDER BY message";

enum class Place : std::uint8_t { kChannel, kDestination };

/// Leaves messages waiting for the destination, so that its batches at the next start do not depend on timing.
void queue_up(Rig& rig, std::initializer_list<int> ids) {
  const std::string options = std::exchange(rig.destinations["out"], "start: paused");
  const auto adjust = std::exchange(rig.adjust, nullptr);
  rig.start();
  for (const int id : ids) {
    rig.send(id);
  }
  ASSERT_TRUE(eventually([&] { return rig.query("SELECT 1 FROM ticket WHERE queue = 2").size() == ids.size(); }));
  rig.destinations["out"] = options;
  rig.adjust = adjust;
}

void add_step(Rig& rig, Place place, Steps::Entry step) {
  rig.adjust = [place, step = std::move(step)](Configuration& configuration) {
    ChannelDefinition& channel = configuration.channels.front();
    (place == Place::kChannel ? channel.steps : channel.destinations.front().steps).add(step);
  };
}

/// Gives out nothing until the end of the batch.
class HoldingStep final : public Step {
 public:
  void apply(const Context& context, Emit /*emit*/) const override { held_.push_back(context.message.copy()); }
  void flush(Run& /*run*/, Emit emit) const override {
    for (; !held_.empty(); held_.pop_back()) {
      emit(held_.back());
    }
  }

 private:
  mutable std::vector<Message> held_;
};

class LaneSteps : public testing::TestWithParam<Place> {};
INSTANTIATE_TEST_SUITE_P(InChannelAndDestination, LaneSteps, testing::Values(Place::kChannel, Place::kDestination));

TEST_P(LaneSteps, TryLaterHoldsTheLaneAndLosesNothing) {
  std::atomic<int> tries = 0;
  Rig rig;
  add_step(rig, GetParam(), step_calling([&](const std::string& label) {
             if (label == "2" && ++tries <= 4) {
               throw TryLater("the lookup is down");
             }
           }));
  rig.start();
  for (const int id : {1, 2, 3}) {
    rig.send(id);
  }
  ASSERT_TRUE(rig.drains());
  EXPECT_THAT(rig.receiver().taken(), ElementsAre("1", "2", "3"));
}

TEST_P(LaneSteps, AFailureSetsOnlyItsMessageAside) {
  Rig rig;
  add_step(rig, GetParam(), step_calling([](const std::string& label) {
             if (label == "1") {
               throw Fault("no such code", "X");
             }
             if (label == "2") {
               throw std::out_of_range("Y");
             }
           }));
  rig.start();
  for (const int id : {1, 2, 3}) {
    rig.send(id);
  }
  ASSERT_TRUE(rig.drains());
  EXPECT_THAT(rig.receiver().taken(), ElementsAre("3"));
  EXPECT_THAT(rig.query(kSetAside), ElementsAre("1: test step: no such code: X", "2: a step broke down: Y"));
}

TEST_P(LaneSteps, WhatAStepHoldsBackIsFlushed) {
  Rig rig;
  rig.channel = GetParam() == Place::kChannel ? kSplit : "";
  rig.destinations["out"] = GetParam() == Place::kChannel ? "" : kSplit;
  add_step(rig, GetParam(), {std::make_shared<HoldingStep>(), std::nullopt, "hold"});
  rig.start();
  rig.send(1, "abc");
  ASSERT_TRUE(rig.drains());
  EXPECT_THAT(rig.receiver().taken(), ElementsAre("1c", "1b", "1a"));
}

using LaneStepsDeathTest = LaneSteps;
INSTANTIATE_TEST_SUITE_P(InChannelAndDestination, LaneStepsDeathTest,
                         testing::Values(Place::kChannel, Place::kDestination));

TEST_P(LaneStepsDeathTest, EachMessageThatKillsTheEngineThreeTimesIsSetAside) {
  constexpr int kKilled = 9;
  Rig rig;
  rig.receiver().batch_size = 4;
  if (GetParam() == Place::kDestination) {
    queue_up(rig, {1, 2, 3});
  } else {
    rig.channel = "start: paused";
    rig.start();
    for (const int id : {1, 2, 3}) {
      rig.send(id);
    }
    rig.channel = "";
  }
  rig.stop();
  add_step(rig, GetParam(), step_calling([](const std::string& label) {
             if (label != "3") {
               std::_Exit(kKilled);
             }
           }));
  const auto run = [&] {
    rig.start();
    eventually([] { return false; });
  };

  for (int death = 0; death < 6; ++death) {
    ASSERT_EXIT(run(), testing::ExitedWithCode(kKilled), "");
  }
  rig.start();

  ASSERT_TRUE(rig.drains());
  EXPECT_THAT(rig.receiver().taken(), ElementsAre("3"));
  EXPECT_THAT(rig.query(kSetAside), ElementsAre(HasSubstr("died three times"), HasSubstr("died three times")));
}

TEST(LaneStop, GivesUpOnAStuckStep) {
  std::atomic<bool> entered = false;
  std::atomic<bool> released = false;
  Rig rig;
  rig.adjust = [&](Configuration& configuration) {
    configuration.stop_timeout = Duration(10);
    configuration.channels.front().steps.add(step_calling([&](const std::string&) {
      entered = true;
      eventually([&] { return released.load(); });
    }));
  };
  rig.start();
  rig.send(1);
  EXPECT_TRUE(eventually([&] { return entered.load(); }));

  EXPECT_FALSE(rig.stop());

  released = true;
  ASSERT_TRUE(eventually([&] { return rig.stop(); }));
  rig.adjust = nullptr;
  rig.start();
  ASSERT_TRUE(rig.drains());
  EXPECT_THAT(rig.receiver().taken(), ElementsAre("1"));
}

TEST(LaneStop, CutsAWaitShortAndTheTriesCarryOver) {
  Rig rig;
  rig.destinations["out"] = "tries: 2, retry_delay: 1h";
  rig.receiver().answer = [](const std::string&) { return kRefused; };
  rig.start();
  rig.send(1);
  ASSERT_TRUE(eventually([&] { return rig.receiver().batch_sizes().size() == 1; }));

  rig.start();

  ASSERT_TRUE(rig.drains());
  EXPECT_THAT(rig.query("SELECT attempts FROM journey WHERE status = 'set aside'"), ElementsAre("2"));
}

TEST(LaneBatches, GoOnFromTheFirstMessageThatWasNotDelivered) {
  Rig rig;
  rig.destinations["out"] = "tries: 1";
  rig.receiver().batch_size = 3;
  rig.receiver().answer = [down = true](const std::string& label) mutable {
    if (label == "4" && std::exchange(down, false)) {
      return kUnreachable;
    }
    return label == "2" ? kRefused : kDelivered;
  };
  queue_up(rig, {1, 2, 3, 4, 5, 6, 7});
  rig.start();
  ASSERT_TRUE(rig.drains());
  EXPECT_THAT(rig.receiver().taken(), ElementsAre("1", "3", "4", "5", "6", "7"));
  EXPECT_THAT(rig.receiver().batch_sizes(), ElementsAre(3, 3, 3, 1));
}

TEST(LaneBatches, DedupeSeesTheMessagesBeforeItInTheSameBatch) {
  Rig rig;
  rig.destinations["out"] = "steps: [{dedupe: '${MSH-10}'}]";
  rig.receiver().batch_size = 4;
  queue_up(rig, {1, 1, 2, 1});
  rig.start();
  ASSERT_TRUE(rig.drains());
  EXPECT_THAT(rig.receiver().taken(), ElementsAre("1", "2"));
}

TEST(LaneBatches, AStepThatMustWaitDoesNotHoldUpWhatStandsBeforeIt) {
  Rig rig;
  rig.receiver().batch_size = 4;
  add_step(rig, Place::kDestination, step_calling([](const std::string& label) {
             if (label == "3") {
               throw TryLater("the lookup is down");
             }
           }));
  queue_up(rig, {1, 2, 3, 4});
  rig.start();
  EXPECT_TRUE(eventually([&] { return rig.receiver().taken() == Labels{"1", "2"}; }));
}

TEST(LaneDestination, ThatThrowsDoesNotEndTheEngine) {
  Rig rig;
  rig.destinations["out"] = "tries: 1";
  rig.receiver().answer = [down = true](const std::string& label) mutable {
    if (label == "1") {
      throw Fault("cannot be encoded", "X");
    }
    if (label == "2") {
      throw std::out_of_range("Y");
    }
    if (std::exchange(down, false)) {
      throw TryLater("not now");
    }
    return kDelivered;
  };
  rig.start();
  for (const int id : {1, 2, 3}) {
    rig.send(id);
  }
  ASSERT_TRUE(rig.drains());
  EXPECT_THAT(rig.receiver().taken(), ElementsAre("3"));
  EXPECT_THAT(rig.query(kSetAside), ElementsAre("1: cannot be encoded: X", "2: the destination broke down: Y"));
}

TEST(LaneDestination, ThatCannotBeOpenedIsWaitedFor) {
  Rig rig;
  rig.adjust = [](Configuration& configuration) {
    auto& open = configuration.channels.front().destinations.front().factory.open;
    open = [real = open, broken = true](const DestinationContext& context) mutable {
      return std::exchange(broken, false) ? throw Fault("cannot open") : real(context);
    };
  };
  rig.start();
  rig.send(1);
  ASSERT_TRUE(rig.drains());
  EXPECT_THAT(rig.receiver().taken(), ElementsAre("1"));
}

TEST(LaneInbox, OverflowsToTheStoreAndComesBackInOrder) {
  std::atomic<bool> open = false;
  std::atomic<int> channel_runs = 0;
  Rig rig;
  add_step(rig, Place::kChannel, step_calling([&](const std::string&) { ++channel_runs; }));
  rig.receiver().answer = [&](const std::string&) {
    eventually([&] { return open.load(); });
    return kDelivered;
  };
  Labels sent;
  const auto send = [&](int count, std::size_t padding) {
    for (int i = 0; i < count; ++i) {
      rig.send(static_cast<int>(sent.size()), "", padding);
      sent.push_back(std::to_string(sent.size()));
    }
  };
  rig.start();
  send(20, kMiB);
  EXPECT_TRUE(eventually([&] { return channel_runs >= 20; }));
  open = true;
  send(20, 0);
  ASSERT_TRUE(rig.drains());
  // A lane that reads the store runs the channel's steps again.
  EXPECT_GT(channel_runs.exchange(0), 40);

  send(5, 0);

  ASSERT_TRUE(rig.drains());
  EXPECT_EQ(channel_runs, 5);
  EXPECT_EQ(rig.receiver().taken(), sent);
}

TEST(LaneRetry, OfAMessageThatStillHasPartsWaitingSendsEachPartOnce) {
  Rig rig;
  rig.channel = kSplit;
  rig.destinations["out"] = "tries: 1";
  rig.receiver().answer = [](const std::string& label) {
    return std::map<std::string, Report::Kind>{{"1a", kRefused}, {"1b", kDelivered}, {"1c", kUnreachable}}.at(label);
  };
  rig.start();
  rig.send(1, "abc");
  ASSERT_TRUE(eventually([&] { return !rig.receiver().taken().empty(); }));

  rig.retry_all();
  rig.receiver().answer = nullptr;
  rig.start();

  ASSERT_TRUE(rig.drains());
  EXPECT_THAT(rig.receiver().taken(), ElementsAre("1b", "1c", "1a"));
  EXPECT_THAT(rig.query(kSetAside), IsEmpty());
}

TEST(LaneRetry, ThatFailsInTheChannelStaysWithItsDestination) {
  Rig rig;
  rig.destinations = {{"out", "tries: 1"}, {"other", ""}};
  rig.receiver().answer = [](const std::string&) { return kRefused; };
  rig.start();
  rig.send(1);
  ASSERT_TRUE(rig.drains());

  rig.retry_all();
  add_step(rig, Place::kChannel, step_calling([](const std::string&) { throw Fault("broken"); }));
  rig.start();

  ASSERT_TRUE(rig.drains());
  EXPECT_THAT(rig.query("SELECT queue FROM journey WHERE status = 'set aside'"), ElementsAre("test/out"));
  EXPECT_THAT(rig.receiver("other").taken(), ElementsAre("1"));
}

}  // namespace
}  // namespace levity::test
