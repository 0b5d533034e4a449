#include "channels/runtime/history.hpp"

#include <gmock/gmock.h>

namespace levity {
namespace {

constexpr MessageId kMessage = 1;
constexpr Sequence kRetry = 9;

Outcome part(std::uint32_t input, Status status = Status::kWaiting) {
  return {.message = kMessage, .sequence = kMessage, .part = {input, 3, 0, 1}, .status = status};
}

bool is_due(const Job& job, std::uint32_t input) {
  Outcome fresh = part(input);
  return History(job, 0).resume(fresh);
}

TEST(LaneHistory, APartThatWasQueuedAgainBelongsToTheNewTicket) {
  const std::vector<Outcome> earlier{part(0, Status::kRetried), part(1, Status::kDelivered)};
  const Job first{{{}, kMessage, kMessage}, nullptr, earlier};
  const Job retry{{{}, kRetry, kMessage}, nullptr, earlier};
  EXPECT_FALSE(is_due(first, 0));
  EXPECT_FALSE(is_due(first, 1));
  EXPECT_TRUE(is_due(first, 2));
  EXPECT_TRUE(is_due(retry, 0));
  EXPECT_FALSE(is_due(retry, 1));
}

TEST(LaneHistory, SupersedesOnlyItsOwnShareOfWhatWaits) {
  const Job job{{{}, kMessage, kMessage, {0, 2}, 3}, nullptr, {part(0), part(1), part(2)}};
  History history(job, 0);
  Outcome resumed = part(0);
  history.resume(resumed);

  Progress progress;
  history.supersede_rest(progress);

  ASSERT_EQ(progress.outcomes.size(), 1);
  EXPECT_EQ(progress.outcomes.front().part.input, 2);
  EXPECT_EQ(progress.outcomes.front().status, Status::kSuperseded);
}

}  // namespace
}  // namespace levity
