#include "channels/runtime/verdict.hpp"

#include <gmock/gmock.h>

#include "tests/support/project.hpp"

namespace levity::test {
namespace {

using namespace std::chrono_literals;
using enum Verdict::Next;
using testing::FieldsAre;

constexpr Report::Kind kTaken = Report::Kind::kDelivered;
constexpr Report::Kind kRefused = Report::Kind::kRefused;
constexpr Report::Kind kUnreachable = Report::Kind::kUnreachable;

RetryPolicy policy(const std::string& options = "") {
  const Project project;
  project.channel("destinations: {out: {mllp: {connect: '127.0.0.1:2575'}, " + options + "}}");
  return project.load().channels.front().destinations.front().policy;
}

TEST(LaneVerdict, ByDefaultARefusalIsTriedThreeTimesWithinTenSeconds) {
  for (const char* code : {"AE", "AR"}) {
    EXPECT_THAT(judge(policy(), {kRefused, code}, 0, 0), FieldsAre(kRetry, true, 1s));
    EXPECT_THAT(judge(policy(), {kRefused, code}, 1, 0), FieldsAre(kRetry, true, 2s));
    EXPECT_EQ(judge(policy(), {kRefused, code}, 2, 0).next, kGiveUp);
  }
}

TEST(LaneVerdict, UnreachableIsWaitedForAndUsesNoTries) {
  EXPECT_THAT(judge(policy(), {kUnreachable, "timeout"}, 99, 99), FieldsAre(kWait, false, 0s));
}

TEST(LaneVerdict, TheDelayDoublesUpToFiveSecondsOrItsOwnValue) {
  EXPECT_EQ(judge(policy("tries: 100"), {kRefused}, 90, 0).delay, 5s);
  EXPECT_EQ(judge(policy("tries: 100, retry_delay: 1m"), {kRefused}, 90, 0).delay, 1min);
}

TEST(LaneVerdict, FiveGivenUpInARowMeanASickReceiver) {
  EXPECT_EQ(judge(policy(), {kRefused}, 2, 4).next, kGiveUp);
  EXPECT_EQ(judge(policy(), {kRefused}, 2, 5).next, kWaitForSick);
  EXPECT_EQ(judge(policy("sick_after: 0"), {kRefused}, 2, 99).next, kGiveUp);
}

TEST(LaneVerdict, ARequestThatIsWrongIsTriedOnceAndCountsTowardsSickness) {
  EXPECT_EQ(judge(policy(), {kRefused, "404"}, 0, 0).next, kGiveUp);
  EXPECT_EQ(judge(policy(), {kRefused, "404"}, 0, 5).next, kWaitForSick);
  EXPECT_EQ(judge(policy(), {kRefused, "500"}, 0, 0).next, kRetry);
  EXPECT_EQ(judge(policy("on_reply: [{action: retry}]"), {kRefused, "404"}, 0, 0).next, kRetry);
}

TEST(LaneVerdict, TheFirstRuleThatFitsDecides) {
  const RetryPolicy rules = policy(
      "on_reply: [{code: AR, text: duplicate, action: accept}, {code: [AR, CR], action: hold}, "
      "{code: timeout, action: retry}, {action: set_aside}]");
  EXPECT_EQ(judge(rules, {kRefused, "AR", "", "a duplicate id"}, 0, 0).next, kDelivered);
  EXPECT_EQ(judge(rules, {kRefused, "AR", "", "busy"}, 9, 0).next, kWait);
  EXPECT_EQ(judge(rules, {kRefused, "CR"}, 0, 0).next, kWait);
  EXPECT_EQ(judge(rules, {kUnreachable, "timeout"}, 0, 0).next, kRetry);
  EXPECT_EQ(judge(rules, {kRefused, "AE", "", "duplicate"}, 0, 9).next, kSetAside);
  // A rule without a code is about refusals only.
  EXPECT_EQ(judge(rules, {kUnreachable, "closed"}, 0, 0).next, kWait);
  EXPECT_EQ(judge(rules, {kTaken, "AA"}, 0, 0).next, kDelivered);
}

}  // namespace
}  // namespace levity::test
