#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "adapters/file/spool.hpp"
#include "tests/adapters/file_rig.hpp"

namespace levity::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> numbers(std::size_t first, std::size_t count) {
  std::vector<std::string> texts;
  texts.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    texts.push_back(std::to_string(first + i));
  }
  return texts;
}

TEST(Batch, AppearsOnlyWhenItHasItsCount) {
  FileRig rig("text", "path: 'out/${var.batch_number}', batch: {count: 2}");
  rig.send({"a"});
  EXPECT_EQ(rig.files(), Files());
  rig.send({"b", "c", "d", "e"});
  EXPECT_EQ(rig.files(), (Files{{"1", "a\nb\n"}, {"2", "c\nd\n"}}));
  EXPECT_EQ(rig.last_report.detail, "batch 3");
}

TEST(Batch, ClosesAtAnAgeCountedFromItsFirstMessage) {
  FileRig rig("text", "path: out/all, batch: {age: 10m, count: 100}");
  rig.send({"a"});
  rig.set_clock("2027-01-02T12:09:59-05:00");
  rig.send({"b"});
  EXPECT_EQ(rig.files(), Files());
  rig.set_clock("2027-01-02T12:10:00-05:00");
  EXPECT_EQ(rig.file(), "a\nb\n");
}

/// When a batch that opens at that time closes.
std::string closing(const std::string& at, const std::string& opened) {
  FileRig rig("text", fmt::format("path: out/all, batch: {{at: {}, header: '${{now()}}'}}", at));
  rig.set_clock(opened);
  rig.send({"a"});
  rig.set_clock("2030-01-01T00:00:00Z");
  return rig.file().substr(0, rig.file().find('\n'));
}

TEST(Batch, ClosesAtTheNextTimeOfDayInTheChannelsZone) {
  EXPECT_EQ(closing("'00:00'", "2027-01-03T04:59:59Z"), "20270103000000-0500");
  EXPECT_EQ(closing("'00:00'", "2027-01-03T05:00:00Z"), "20270104000000-0500");
  EXPECT_EQ(closing("['18:30', '6:00']", "2027-01-02T07:00:00-05:00"), "20270102183000-0500");
}

TEST(Batch, ATimeOfDayComesOnceOnTheDaysWhenClocksChange) {
  EXPECT_EQ(closing("'02:30'", "2027-03-14T03:10:00-04:00"), "20270314033000-0400");
  EXPECT_EQ(closing("'12:00'", "2027-03-13T12:00:00-05:00"), "20270314120000-0400");
  EXPECT_EQ(closing("'01:30'", "2027-11-07T00:00:00-04:00"), "20271107013000-0400");
  EXPECT_EQ(closing("'01:30'", "2027-11-07T01:10:00-05:00"), "20271108013000-0500");
}

TEST(Batch, OutlastsARestartAndNoMessageMakesNoFile) {
  FileRig rig("text", "path: 'out/${now(\"%m%d\")}', batch: {at: '23:00', trailer: '${var.batch_count}'}");
  rig.send({"a"});
  rig.restart();
  rig.send({"b"});
  rig.restart();
  rig.set_clock("2027-01-05T12:00:00Z");
  rig.set_clock("2027-01-09T12:00:00Z");
  EXPECT_EQ(rig.files(), (Files{{"0102", "a\nb\n2\n"}}));
}

TEST(Batch, EachPathHasItsOwnButTimesAndIdsDoNotPartThem) {
  FileRig rig("json", "path: 'out/${$.site}/${meta.id}-${now(\"%H\")}', batch: {count: 2}");
  rig.send({R"({"site":"N"})", R"({"site":"S"})"});
  rig.set_clock("2027-01-02T15:00:00-05:00");
  EXPECT_THAT(rig.send({R"({"site":"N"})", "{}"}), ElementsAre("name"));
  EXPECT_EQ(rig.files(), (Files{{"N/3-15", "{\"site\":\"N\"}\n{\"site\":\"N\"}\n"}}));
}

TEST(Batch, OnlyAThousandAreOpen) {
  FileRig rig("text", "path: 'out/${$}', batch: {count: 2000}");
  EXPECT_THAT(rig.send(numbers(0, 1001)), ElementsAre("name"));
  EXPECT_THAT(rig.send({"7"}), ElementsAre());
}

TEST(Batch, ANameThatCannotWorkIsFoundBeforeAMessageIsTaken) {
  FileRig rig("text", "path: 'out/${$}/all', batch: {count: 2}");
  rig.project.write("out/file", "");
  EXPECT_THAT(rig.send({std::string(250, 'x'), "file"}), ElementsAre("name", "unreachable"));
}

TEST(Batch, ATakenNameGetsANumberOrIsReplacedOnRequest) {
  FileRig rig("text", "path: out/all.txt, batch: {count: 1}");
  rig.send({"a", "a"});
  EXPECT_THAT(rig.log, HasSubstr("its name was taken"));
  rig.restart("path: out/all.txt, exists: overwrite, batch: {count: 1}");
  rig.send({"b"});
  EXPECT_EQ(rig.files(), (Files{{"all.txt", "b\n"}, {"all-2.txt", "a\n"}}));
}

TEST(Batch, UnderRefuseItWaitsForTheNameAndOthersClose) {
  FileRig rig("text", "path: 'out/${$}', exists: refuse, batch: {age: 1s}");
  rig.project.write("out/a", "theirs");
  rig.send({"a", "b"});
  EXPECT_THROW(rig.set_clock("2028-01-01T00:00:00Z"), TryLater);
  EXPECT_EQ(rig.take_files(), (Files{{"a", "theirs"}, {"b", "b\n"}}));
  rig.wake();
  EXPECT_EQ(rig.file(), "a\n");
}

TEST(Batch, WhenItsOptionsChangeItClosesAsItStood) {
  FileRig rig("text", "path: out/old, batch: {count: 9, trailer: 'old ${var.batch_count}'}");
  rig.send({"a"});
  rig.restart("path: out/new, batch: {count: 1, trailer: new}");
  rig.send({"b"});
  EXPECT_EQ(rig.files(), (Files{{"old", "a\nold 1\n"}, {"new", "b\nnew\n"}}));
  EXPECT_THAT(rig.log, HasSubstr("its options have changed"));
}

TEST(Batch, ARepeatIsKnownAfterItsFileIsGone) {
  FileRig rig("text", "path: out/all, batch: {count: 2}");
  rig.send({"a", "a"});
  rig.take_files();
  rig.restart();
  rig.rewind(2);
  rig.send({"a", "a", "b", "c"});
  EXPECT_EQ(rig.file(), "b\nc\n");
}

TEST(Batch, RemembersAllThatTheStoreMayNotHaveCommitted) {
  constexpr std::size_t kSent = file::Spool::kRemembered + 100;
  FileRig rig("text", "path: out/all, batch: {age: 1h}");
  rig.send(numbers(0, kSent));
  const std::size_t committed = rig.committed;
  rig.restart();
  rig.rewind(kSent - committed);
  rig.send(numbers(committed, kSent - committed));
  rig.set_clock("2028-01-01T00:00:00Z");
  EXPECT_EQ(std::ranges::count(rig.file(), '\n'), kSent);
}

class BatchCutShortInClosing : public testing::Test {
 protected:
  BatchCutShortInClosing() {
    rig.send({"a"});
    rig.restart();
    file::Spool spool(rig.project.path() / "data");
    file::Batch batch = spool.batches().begin()->second;
    batch.draft = draft;
    spool.update(batch);
  }

  FileRig rig{"text", "path: out/all, batch: {age: 1s}"};
  fs::path draft = rig.project.write("out/.draft", "a\n");
};

TEST_F(BatchCutShortInClosing, BeforeTheRenameItIsPublished) {
  rig.wake();
  EXPECT_EQ(rig.files(), (Files{{"all", "a\n"}}));
}

TEST_F(BatchCutShortInClosing, AfterAConsumerTookItItIsNotPublishedAgain) {
  fs::remove(draft);
  rig.set_clock("2028-01-01T00:00:00Z");
  EXPECT_EQ(rig.files(), Files());
  EXPECT_FALSE(fs::exists(rig.project.path() / "data" / kHoldingMark));
}

TEST_F(BatchCutShortInClosing, AfterALinkOnlyTheDraftGoes) {
  fs::create_hard_link(draft, draft.parent_path() / "all");
  rig.wake();
  EXPECT_EQ(rig.files(), (Files{{"all", "a\n"}}));
}

TEST_F(BatchCutShortInClosing, AFolderThatIsOutOfSightProvesNothing) {
  fs::rename(draft.parent_path(), rig.project.path() / "away");
  EXPECT_THROW(rig.wake(), TryLater);
  fs::rename(rig.project.path() / "away", draft.parent_path());
  rig.wake();
  EXPECT_EQ(rig.file(), "a\n");
}

TEST(BatchProperty, WhateverIsRepeatedEachMessageStandsOnceAndInOrder) {
  std::mt19937 random(3);
  FileRig rig("text",
              "path: 'out/${pad_left(var.batch_number, 4, \"0\")}', batch: {count: 7, age: 1h, "
              "totals: {var.sum: '${$}'}, trailer: '${var.batch_count} ${var.sum}'}");
  std::size_t next = 0;
  std::size_t highest = 0;
  Files all;
  for (int round = 0; round < 40; ++round) {
    const std::size_t count = random() % 12;
    rig.send(numbers(next, count));
    next += count;
    highest = std::max(highest, next);
    all.merge(rig.take_files());
    const std::size_t forgotten = std::min<std::size_t>(random() % 6, next - rig.committed);
    rig.restart();
    rig.rewind(forgotten);
    next -= forgotten;
  }
  rig.set_clock("2028-01-01T00:00:00Z");
  all.merge(rig.take_files());
  std::size_t first = 0;
  for (const auto& [name, content] : all) {
    const std::size_t count = std::min<std::size_t>(7, highest - first);
    EXPECT_EQ(content, fmt::format("{}\n{} {}\n", fmt::join(numbers(first, count), "\n"), count,
                                   first * count + count * (count - 1) / 2));
    first += count;
  }
  EXPECT_EQ(first, highest);
}

}  // namespace
}  // namespace levity::test
