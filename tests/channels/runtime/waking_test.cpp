#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>

#include "tests/channels/runtime/rig.hpp"

namespace levity::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

/// Asks to be woken soon after each message, which it refuses, and fails at its first waking.
class Sleeper final : public Destination {
 public:
  Sleeper(Clock clock, std::atomic<int>& wakings) : clock_(std::move(clock)), wakings_(wakings) {}

  std::vector<Report> deliver(std::span<const Outgoing> /*batch*/) override {
    due_ = clock_() + 10ms;
    return {{Report::Kind::kRefused}};
  }
  std::optional<Time> due() const override { return due_; }
  void wake() override {
    if (++wakings_ == 1) {
      throw TryLater("not now");
    }
    due_.reset();
  }

 private:
  Clock clock_;
  std::atomic<int>& wakings_;
  std::optional<Time> due_;
};

TEST(LaneWaking, HappensWhenIdleAndBetweenTriesAndIsRepeatedIfItFails) {
  for (const char* options : {"tries: 1", "tries: 9, retry_delay: 1h"}) {
    std::atomic<int> wakings = 0;
    Rig rig;
    rig.destinations["out"] = options;
    rig.adjust = [&](Configuration& configuration) {
      configuration.channels.front().destinations.front().factory.open = [&](const DestinationContext& context) {
        return std::make_unique<Sleeper>(context.clock, wakings);
      };
    };
    rig.start();
    rig.send(1);
    EXPECT_TRUE(eventually([&] { return wakings >= 2; })) << options;
  }
}

TEST(LaneBatches, ReachAcrossFilteredMessagesAndAreBoundedInBytes) {
  Rig rig;
  rig.receiver().batch_size = 100;
  rig.destinations["out"] = "start: paused";
  rig.start();
  for (int id = 1; id <= 6; ++id) {
    rig.send(id, "", id < 4 ? 0 : 3 * kMiB);
  }
  ASSERT_TRUE(eventually([&] { return rig.query("SELECT 1 FROM ticket WHERE queue = 2").size() == 6; }));
  rig.destinations["out"] = R"(steps: [{filter: 'MSH-10 != "2"'}])";
  rig.start();
  ASSERT_TRUE(rig.drains());
  EXPECT_THAT(rig.receiver().taken(), ElementsAre("1", "3", "4", "5", "6"));
  EXPECT_THAT(rig.receiver().batch_sizes(), ElementsAre(4, 1));
}

}  // namespace
}  // namespace levity::test
