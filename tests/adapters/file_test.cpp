#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "adapters/file/file_name.hpp"
#include "adapters/file/writing.hpp"
#include "tests/support/project.hpp"

namespace levity::file {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::HasSubstr;

std::string name(std::string_view before, const std::string& value, std::string_view after = "") {
  return path_from(std::vector<Piece>{{before, Value(value)}, {after, {}}});
}

TEST(FileName, OrdinaryTextStays) { EXPECT_EQ(name("../out/", "Zoë 1.2-a..b", ".hl7"), "../out/Zoë 1.2-a..b.hl7"); }

TEST(FileName, AValueCannotAddOrLeaveAFolder) {
  EXPECT_EQ(name("out/", "../x"), "out/%2E.%2Fx");
  EXPECT_EQ(name("", "/x\\y"), "%2Fx%5Cy");
  EXPECT_EQ(name("out/", "..", "/x"), "out/%2E./x");
  EXPECT_EQ(name("out/.", ".", "/x"), "out/.%2E/x");
  EXPECT_EQ(name("out/", ".", "./x"), "out/%2E./x");
}

TEST(FileName, AValueCannotHideAFileOrCutItsName) { EXPECT_EQ(name("", ".a\0\n\x7F"s, ".hl7"), "%2Ea%00%0A%7F.hl7"); }

TEST(FileName, DifferentValuesGiveDifferentNames) { EXPECT_NE(name("", "a/b"), name("", "a%2Fb")); }

TEST(FileName, AnEmptyValueMayNotLeaveANameEmpty) {
  for (const auto& around : {std::pair("out/", ""), {"", "/x"}, {"out/", ".hl7"}, {"out/.", "./x"}, {"out/", "../x"}}) {
    EXPECT_THAT(test::fault_of([&] { name(around.first, "", around.second); }), HasSubstr("empty"));
  }
  EXPECT_EQ(name("out/a", "", ".hl7"), "out/a.hl7");
}

class FileWriting : public testing::Test {
 protected:
  test::Folder folder;
  fs::path passing = folder.path() / "passing";
  fs::path target = folder.path() / "target";
};

TEST_F(FileWriting, ADraftTakesOverWhatACrashLeft) {
  folder.write("passing", "longer than the message");
  fs::permissions(passing, fs::perms::owner_read);
  EXPECT_TRUE(Draft(passing, "message", 0440, {}).publish(target));
  EXPECT_EQ(read_file(target), "message");
  EXPECT_FALSE(fs::exists(passing));
}

TEST_F(FileWriting, ADraftLeavesATakenNameAloneAndGoesAway) {
  folder.write("target", "theirs");
  EXPECT_FALSE(Draft(passing, "message", 0640, {}).publish(target));
  EXPECT_EQ(read_file(target), "theirs");
  EXPECT_FALSE(fs::exists(passing));
}

TEST_F(FileWriting, APublishedDraftDoesNotRemoveTheNextOne) {
  {
    Draft draft(passing, "message", 0640, {});
    draft.publish(target);
    folder.write("passing", "another lane's");
  }
  EXPECT_TRUE(fs::exists(passing));
}

TEST_F(FileWriting, OnlyAFileWithTheSameBytesHoldsAMessage) {
  fs::create_symlink("nowhere", target);
  EXPECT_TRUE(holds(folder.write("same", "message"), "message"));
  EXPECT_FALSE(holds(folder.write("other", "massage"), "message"));
  EXPECT_FALSE(holds(folder.path(), "message"));
  EXPECT_FALSE(holds(target, "message"));
}

TEST_F(FileWriting, AppendingRefusesAPipe) {
  ASSERT_EQ(::mkfifo(target.c_str(), 0600), 0);
  EXPECT_THAT(test::fault_of([&] { const GrowingFile file(target, 0640, {}); }), HasSubstr("not a file"));
}

TEST_F(FileWriting, AStopEndsTheWaitForALock) {
  const File theirs(target, O_RDWR | O_CREAT);
  ASSERT_EQ(::flock(theirs.descriptor(), LOCK_EX), 0);
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(GrowingFile(target, 0640, stop.get_token()), std::system_error);
  EXPECT_EQ(theirs.size(), 0);
}

}  // namespace
}  // namespace levity::file
