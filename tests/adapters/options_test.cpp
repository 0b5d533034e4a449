#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/project.hpp"

namespace levity {
namespace {

using testing::HasSubstr;

std::string check_source(const std::string& options, const std::string& rest = "") {
  const test::Project project;
  project.write("channels/test.yaml", "source: {mllp: {" + options + "}}\n" + rest);
  return project.check();
}

std::string check_destination(const std::string& destination) {
  return check_source("listen: '127.0.0.1:0'", "destinations: {out: {" + destination + "}}");
}

TEST(MllpOptions, RefuseWhatCannotWork) {
  const std::string listen = "listen: '127.0.0.1:0', ";
  EXPECT_THAT(check_source(listen + "connect: '127.0.0.1:1'"), HasSubstr("error"));
  EXPECT_THAT(check_source("connect: '127.0.0.1:0'"), HasSubstr("no port 0"));
  EXPECT_THAT(check_source(listen + "frame_end: 0D"), HasSubstr("cannot end the frame"));
  EXPECT_THAT(check_source(listen + "max_size: 1GiB"), HasSubstr("512MiB"));
  EXPECT_THAT(check_source(listen + "max_connections: 0"), HasSubstr("room for one"));
  EXPECT_THAT(check_source(listen + "ack_type: A|B"), HasSubstr("message type"));
  EXPECT_THAT(check_destination("mllp: {listen: '127.0.0.1:0'}, order_by: PID-3"), HasSubstr("one port"));
}

TEST(MllpOptions, RefuseUtf16) {
  EXPECT_THAT(check_source("listen: '127.0.0.1:0'", "charset: UTF-16LE"), HasSubstr("UTF-16 and UTF-32 cannot"));
}

TEST(FileOptions, RefuseWhatCannotWork) {
  EXPECT_THAT(check_destination("file: {path: out/}"), HasSubstr("must end in a file's name"));
  EXPECT_THAT(check_destination("file: {path: all.hl7}"), HasSubstr("the same name"));
  EXPECT_THAT(check_destination("file: {path: a, exists: append, permissions: 0440}"), HasSubstr("to append"));
  for (const std::string permissions : {"0755", "4640", "64", "rw-"}) {
    EXPECT_THAT(check_destination("file: {path: a, exists: number, permissions: " + permissions + "}"),
                HasSubstr("such as 0640"));
  }
}

TEST(FileOptions, RefuseABatchThatCannotWork) {
  const auto check = [](const std::string& options) { return check_destination("file: {path: a, " + options + "}"); };
  EXPECT_EQ(check("batch: {at: '18:00', trailer: '${var.batch_count}'}"), "");
  EXPECT_THAT(check("batch: {at: '18:00', trailer: '${var.batch_cuont}'}"), HasSubstr("`batch_count`"));
  EXPECT_THAT(check("batch: {header: H}"), HasSubstr("would never close"));
  EXPECT_THAT(check("batch: {count: 0}"), HasSubstr("at least 1"));
  EXPECT_THAT(check("batch: {at: '24:00'}"), HasSubstr("not a time of day"));
  EXPECT_THAT(check("batch: {count: 1, totals: {PID-3: 1}}"), HasSubstr("into a variable"));
  EXPECT_THAT(check("batch: {count: 1, totals: {var.sum: FT1-11}}"), HasSubstr("put the expression in"));
  EXPECT_THAT(check("batch: {count: 1}, exists: append"), HasSubstr("written whole"));
  EXPECT_THAT(check("exists: number, separator: 0A"), HasSubstr("no separator"));
  EXPECT_THAT(check_destination("file: {path: a, batch: {count: 1}}, order_by: PID-3"), HasSubstr("only one lane"));
}

}  // namespace
}  // namespace levity
