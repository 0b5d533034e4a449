#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/adapters/file_rig.hpp"

namespace levity::test {
namespace {

using testing::ElementsAre;

constexpr const char* kAppend = "path: out/all, exists: append";

/// What becomes of a file that holds `before`.
std::string appended(const std::string& format, const std::vector<std::string>& messages,
                     const std::string& before = "", const std::string& options = "") {
  FileRig rig(format, kAppend + options);
  rig.project.write("out/all", before);
  EXPECT_THAT(rig.send(messages), ElementsAre());
  return rig.file();
}

TEST(Append, EachFormatEndsAMessageItsOwnWayWithNoBlankLine) {
  EXPECT_EQ(appended("hl7", {"MSH|^~\\&|A\r\nPID|1\r\n", "MSH|^~\\&|B"}), "MSH|^~\\&|A\rPID|1\rMSH|^~\\&|B\r");
  EXPECT_EQ(appended("json", {"{\n  \"a\": 78.90\n}\n\n", "\xEF\xBB\xBF[1, 2]"}), "{\"a\":78.90}\n[1,2]\n");
  EXPECT_EQ(appended("text", {"one\r\n", "\xEF\xBB\xBFtwo"}), "one\r\ntwo\n");
  EXPECT_EQ(appended("{fixed: {columns: {name: a, width: 3}}}", {"a  \n", "b  "}), "a  \nb  \n");
  EXPECT_EQ(appended("bytes", {"one\n", "two", "three"}), "one\ntwothree");
}

TEST(Append, ASeparatorTakesThePlaceOfTheLastLineEnd) {
  EXPECT_EQ(appended("hl7", {"MSH|^~\\&|A\rPID|1\r"}, "", ", separator: 0D 0A"), "MSH|^~\\&|A\rPID|1\r\n");
  EXPECT_EQ(appended("text", {"one\n", "two"}, "", ", separator: 0C"), "one\ftwo\f");
  EXPECT_EQ(appended("bytes", {"one\n"}, "", ", separator: 00"), std::string("one\n\0", 5));
}

TEST(Append, CsvHasOneHeaderAndOneByteOrderMark) {
  FileRig rig("csv", kAppend);
  rig.send({"\xEF\xBB\xBFid;name\r\n1;Ann\r\n", "\xEF\xBB\xBFid;name\r\n2;Bo"});
  rig.restart();
  rig.send({"\xEF\xBB\xBFid;name\r\n3;Cy\r\n"});
  EXPECT_EQ(rig.file(), "\xEF\xBB\xBFid;name\r\n1;Ann\r\n2;Bo\r\n3;Cy\r\n");
}

TEST(Append, RowsGoUnderTheColumnsThatTheFileHas) {
  EXPECT_EQ(appended("csv", {"name,id\nAnn,1\n", "id\n2\n"}, "id;ward;name\r\n"), "id;ward;name\r\n1;;Ann\r\n2;;\r\n");
}

TEST(Append, ARowThatDoesNotFitIsRefusedAlone) {
  FileRig rig("csv", kAppend);
  EXPECT_THAT(rig.send({"id\n1\n", "id,ward\n2,ICU\n", "id\n3\n"}), ElementsAre("fit"));
  EXPECT_EQ(rig.file(), "id\n1\n3\n");
}

TEST(Append, AFileThatIsTakenAwayStartsAgainWithAHeader) {
  FileRig rig("csv", kAppend);
  rig.send({"id\n1\n"});
  rig.take_files();
  rig.send({"id\n2\n"});
  EXPECT_EQ(rig.file(), "id\n2\n");
}

TEST(Append, EachMessageGoesToItsOwnPath) {
  FileRig rig("csv", "path: 'out/${$.ward}', exists: append");
  EXPECT_THAT(rig.send({"id,ward\n1,A\n", "id,ward\n2,B\n", "id,ward\n3,\n", "id,ward\n4,A\n"}), ElementsAre("name"));
  EXPECT_EQ(rig.files(), (Files{{"A", "id,ward\n1,A\n4,A\n"}, {"B", "id,ward\n2,B\n"}}));
}

TEST(Append, AMessageDoesNotRunIntoAnOpenLine) {
  EXPECT_EQ(appended("text", {"two"}, "one\ntw"), "one\ntw\ntwo\n");
  EXPECT_EQ(appended("text", {"two"}, "one\n", ", separator: 0D 0A"), "one\ntwo\r\n");
  EXPECT_EQ(appended("bytes", {"two"}, "one|tw", ", separator: 7C"), "one|tw|two|");
  EXPECT_EQ(appended("csv", {"a,b\n3,4\n"}, "a,b\n1,2"), "a,b\n1,2\n3,4\n");
}

TEST(Append, AWriteThatIsCutShortAtAnyByteIsFinishedAndNotRepeated) {
  const std::vector<std::string> rows{"id,note\r\n1,\"a\nb\"\r\n", "id,note\r\n2,c\r\n", "id,note\r\n2,c\r\n"};
  const std::string whole = "id,note\r\n1,\"a\nb\"\r\n2,c\r\n2,c\r\n";
  FileRig rig("csv", kAppend);
  rig.send(rows);
  for (std::size_t length = 0; length <= whole.size(); ++length) {
    rig.project.write("out/all", whole.substr(0, length));
    rig.restart();
    rig.rewind(rows.size());
    rig.send(rows);
    ASSERT_EQ(rig.file(), whole) << length;
  }
}

}  // namespace
}  // namespace levity::test
