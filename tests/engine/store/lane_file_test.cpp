#include "engine/store/lane_file.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "engine/support/file.hpp"
#include "tests/support/folder.hpp"

namespace levity::sqlite {
namespace {

/// A lane file does nothing when it closes, so dropping one is the same as dying.
class StoreLaneFile : public testing::Test {
 protected:
  static constexpr std::uint64_t kEpoch = 100;
  static constexpr ConfigVersion kConfig = 7;

  std::unique_ptr<Position> open(std::uint64_t epoch = kEpoch, ConfigVersion config = kConfig) const {
    return open_lane_file(path_, epoch, config, commits_);
  }

  test::Folder folder_;
  std::filesystem::path path_ = folder_.path() / "2-0";
  std::atomic<std::uint64_t> commits_ = 10;
};

TEST_F(StoreLaneFile, HasPassedEverythingUpToItsLastNote) {
  EXPECT_FALSE(open()->passed(1, {}));
  open()->advance(5, {1, 3, 1, 3});

  const auto position = open();
  EXPECT_TRUE(position->passed(4, {2, 3, 2, 3}));
  EXPECT_TRUE(position->passed(5, {1, 3, 1, 3}));
  EXPECT_FALSE(position->passed(5, {1, 3, 2, 3}));
  EXPECT_FALSE(position->passed(5, {2, 3, 0, 3}));
  EXPECT_FALSE(position->passed(6, {}));
}

TEST_F(StoreLaneFile, DoesNotGoBackWhileALaneCatchesUp) {
  open()->advance(5, {});
  {
    const auto position = open();
    position->advance(3, {});
    position->advance(4, {});
  }
  EXPECT_TRUE(open()->passed(5, {}));
}

TEST_F(StoreLaneFile, FallsBackOnTheNoteBeforeATornOne) {
  open()->advance(5, {});
  const std::string before = read_file(path_);
  open()->advance(6, {});
  const std::string after = read_file(path_);
  const std::size_t changed = std::ranges::mismatch(before, after).in1 - before.begin();

  File(path_, O_RDWR).write_at(0, after.substr(0, changed + 1) + before.substr(changed + 1));

  EXPECT_TRUE(open()->passed(5, {}));
  EXPECT_FALSE(open()->passed(6, {}));
}

TEST_F(StoreLaneFile, IsNotBelievedByAnotherStoreOrAfterAnotherConfiguration) {
  open()->advance(5, {});
  EXPECT_FALSE(open(kEpoch + 1)->passed(5, {}));
  open()->advance(5, {});
  EXPECT_FALSE(open(kEpoch, kConfig + 1)->passed(5, {}));
  EXPECT_FALSE(open()->passed(5, {}));
}

TEST_F(StoreLaneFile, IsRemovedOnlyIfItHasSeenMoreThanTheDatabase) {
  open()->advance(5, {});
  EXPECT_FALSE(remove_lane_files_ahead_of({5, 10}, folder_.path()));
  EXPECT_TRUE(open()->passed(5, {}));

  for (const Standing older : {Standing{4, 10}, Standing{5, 9}}) {
    open()->advance(5, {});
    EXPECT_TRUE(remove_lane_files_ahead_of(older, folder_.path()));
    EXPECT_FALSE(open()->passed(1, {}));
  }
}

TEST_F(StoreLaneFile, CountsOnlyDeathsWithinTheStepsOfOneMessage) {
  EXPECT_EQ(open()->enter_steps(5), 0);
  EXPECT_EQ(open()->enter_steps(5), 1);
  {
    const auto position = open();
    EXPECT_EQ(position->enter_steps(4), 0);
    position->leave_steps();
  }
  EXPECT_EQ(open()->enter_steps(5), 2);
  EXPECT_EQ(open()->enter_steps(6), 0);
  EXPECT_EQ(open()->enter_steps(6), 1);
}

}  // namespace
}  // namespace levity::sqlite
