#include "engine/support/budget.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <random>

namespace levity {
namespace {

constexpr std::size_t kLimit = kMiB;

struct Reader {
  explicit Reader(Budget& budget) : claim(budget) {}

  bool hold(std::size_t bytes) {
    held = bytes;
    paused = !claim.hold(bytes, [this] { paused = false; });
    return !paused;
  }

  Budget::Claim claim;
  std::size_t held = 0;
  bool paused = false;
};

class BudgetTest : public testing::Test {
 protected:
  Budget budget{kLimit};
  Reader first{budget};
  Reader second{budget};
  Reader third{budget};
};

TEST_F(BudgetTest, NobodyPausesWithinTheLimit) {
  EXPECT_TRUE(first.hold(kLimit / 2));
  EXPECT_TRUE(second.hold(kLimit / 2));
}

TEST_F(BudgetTest, OverTheLimitOneReaderGoesOnAndSmallMessagesPass) {
  EXPECT_TRUE(first.hold(2 * kLimit));
  EXPECT_FALSE(second.hold(Budget::kSmall));
  EXPECT_TRUE(third.hold(Budget::kSmall - 1));
  EXPECT_TRUE(first.hold(3 * kLimit));
}

TEST_F(BudgetTest, ReadersTakeTurnsInTheOrderThatTheyPaused) {
  first.hold(2 * kLimit);
  second.hold(kLimit);
  third.hold(kLimit);

  first.hold(0);
  EXPECT_FALSE(second.paused);
  EXPECT_TRUE(third.paused);
  EXPECT_FALSE(first.hold(Budget::kSmall));

  second.hold(0);
  EXPECT_FALSE(third.paused);
}

TEST_F(BudgetTest, AllResumeWhenThereIsRoomAgain) {
  first.hold(2 * kLimit);
  second.hold(Budget::kSmall);
  third.hold(Budget::kSmall);

  first.claim.release();

  EXPECT_FALSE(second.paused);
  EXPECT_FALSE(third.paused);
}

TEST_F(BudgetTest, AReaderThatGoesAwayGivesUpItsTurnAndIsNotResumed) {
  std::optional<Reader> leaving(std::in_place, budget);
  leaving->hold(2 * kLimit);
  first.hold(kLimit);
  second.hold(2 * kLimit);

  first.claim.release();
  leaving.reset();

  EXPECT_TRUE(first.paused);
  EXPECT_FALSE(second.paused);
}

TEST_F(BudgetTest, InAnyOrderOfReadsMemoryIsBoundedAndSomeoneCanRead) {
  constexpr std::size_t kReaders = 12;
  constexpr std::size_t kMessage = 2 * kLimit;
  std::deque<Reader> readers;
  while (readers.size() < kReaders) {
    readers.emplace_back(budget);
  }
  std::mt19937 random(1);
  int completed = 0;
  for (int step = 0; step < 20'000; ++step) {
    if (Reader& reader = readers[random() % kReaders]; !reader.paused) {
      const std::size_t held = reader.held + random() % Budget::kSmall;
      completed += held >= kMessage ? 1 : 0;
      reader.hold(held % kMessage);
    }
    std::size_t total = 0;
    for (const Reader& reader : readers) {
      total += reader.held;
    }
    ASSERT_LE(total, kLimit + kMessage + kReaders * 2 * Budget::kSmall);
    ASSERT_FALSE(std::ranges::all_of(readers, &Reader::paused));
  }
  EXPECT_GT(completed, 2 * kReaders);
}

}  // namespace
}  // namespace levity
