#include "engine/store/journal.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>

#include "tests/support/folder.hpp"

namespace levity::sqlite {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::uint64_t kEpoch = 77;
/// Two of these fill a file.
constexpr std::size_t kLarge = 1000 * kKiB;

Changes group_of(MessageId id, std::string content) {
  Changes group;
  group.add(Admitted{std::make_shared<const Received>(Received{id, {}, {}, share(std::move(content))})});
  return group;
}

class StoreJournal : public testing::Test {
 protected:
  void write(MessageId id, Sequence committed = 0, std::size_t size = 20) {
    journal_->write(group_of(id, std::string(size, 'x')), committed);
  }

  std::vector<MessageId> recovered(Sequence committed = 0, std::uint64_t epoch = kEpoch) const {
    std::vector<MessageId> ids;
    for (const Admitted& arrival : Journal(folder_.path(), epoch).recover(committed).admitted) {
      ids.push_back(arrival.message->id);
    }
    return ids;
  }

  void reopen() { journal_ = std::make_unique<Journal>(folder_.path(), kEpoch); }
  File file(const char* name) const { return {folder_.path() / name, O_RDWR}; }

  test::Folder folder_;
  std::unique_ptr<Journal> journal_ = std::make_unique<Journal>(folder_.path(), kEpoch);
};

TEST_F(StoreJournal, GivesBackAllThatAnArrivalHad) {
  const Time time(std::chrono::seconds(1'800'000'000));
  const std::string content("a\0\xff", 3);
  Changes group;
  group.add(Admitted{std::make_shared<const Received>(Received{5, time, {{"peer", "lab"}}, share(content)}), 3, 9,
                     Arrival::Kind::kRejected, "cause", "detail"});
  group.add(Progress{.state = {{3, "offset", "12"}, {3, "key", "", time}}});
  journal_->write(group, 0);

  const Changes found = journal_->recover(0);

  ASSERT_EQ(found.admitted.size(), 1);
  const Admitted& arrival = found.admitted.front();
  EXPECT_THAT(*arrival.message, testing::FieldsAre(5, time, TextPairs{{"peer", "lab"}}, testing::Pointee(content)));
  EXPECT_THAT(arrival, testing::FieldsAre(testing::_, 3, 9, Arrival::Kind::kRejected, "cause", "detail"));
  EXPECT_THAT(found.progress.state, ElementsAre(testing::FieldsAre(3, "offset", "12", std::optional<Time>()),
                                                testing::FieldsAre(3, "key", "", std::optional(time))));
  EXPECT_EQ(found.last_sequence, 5);
}

TEST_F(StoreJournal, LeavesOutWhatIsCommittedOrBelongsToAnotherStore) {
  write(1);
  write(2);
  write(3);
  EXPECT_THAT(recovered(1), ElementsAre(2, 3));
  EXPECT_THAT(recovered(3), IsEmpty());
  EXPECT_THAT(recovered(0, kEpoch + 1), IsEmpty());
}

TEST_F(StoreJournal, DropsOnlyTheLastRecordWhicheverOfItsBytesIsWrong) {
  constexpr std::size_t kBoth = 512;
  write(1);
  const std::string before = file("journal-a").read_at(0, kBoth);
  write(2);
  const std::string after = file("journal-a").read_at(0, kBoth);
  const std::size_t start = std::ranges::mismatch(before, after).in1 - before.begin();
  ASSERT_LT(start, after.rfind('x'));

  for (std::size_t offset = start; offset <= after.rfind('x'); ++offset) {
    file("journal-a").write_at(offset, std::string(1, static_cast<char>(~after[offset])));
    EXPECT_THAT(recovered(), ElementsAre(1)) << offset;
    file("journal-a").write_at(0, after);
  }
  EXPECT_THAT(recovered(), ElementsAre(1, 2));
}

TEST_F(StoreJournal, DropsARecordThatTheFileEndsIn) {
  write(1);
  write(2, 0, 4 * kMiB);
  EXPECT_THAT(recovered(), ElementsAre(1, 2));
  file("journal-a").resize(3 * kMiB);
  EXPECT_THAT(recovered(), ElementsAre(1));
}

TEST_F(StoreJournal, IgnoresWholeRecordsFromAnEarlierPass) {
  write(1);
  write(2);
  write(3);
  reopen();
  write(4, 3);
  EXPECT_THAT(recovered(), ElementsAre(4));
}

TEST_F(StoreJournal, NeverWritesOverWhatIsNotCommitted) {
  for (MessageId id = 1; id <= 7; ++id) {
    write(id, 1, kLarge);
  }
  EXPECT_THAT(recovered(1), ElementsAre(2, 3, 4, 5, 6, 7));
}

TEST_F(StoreJournal, KeepsItsOrderAndItsSizeAsTheFilesSwap) {
  write(1, 0, kLarge);
  for (MessageId id = 2; id <= 9; ++id) {
    write(id, id - 2, kLarge);
    EXPECT_THAT(recovered(id - 2), ElementsAre(id - 1, id));
  }
  EXPECT_EQ(file("journal-a").size() + file("journal-b").size(), 4 * kMiB);
}

TEST_F(StoreJournal, GivesBackTheSpaceOfAHugeMessage) {
  write(1, 0, 17 * kMiB);
  for (MessageId id = 2; id <= 4; ++id) {
    write(id, id - 1, kLarge);
  }
  EXPECT_EQ(file("journal-a").size(), 2 * kMiB);
  EXPECT_THAT(recovered(1), ElementsAre(2, 3, 4));
}

}  // namespace
}  // namespace levity::sqlite
