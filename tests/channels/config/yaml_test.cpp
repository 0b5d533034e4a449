#include <gmock/gmock.h>

#include <random>

#include "tests/support/project.hpp"

namespace levity::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view kMessage = "MSH|^~\\&\rPID|1\r";

/// What `check` says of a channel whose fourth line is this line of a `set`.
std::string check_line(const std::string& line) {
  const Project project;
  project.channel("steps:\n  - set:\n      " + line + "\n");
  return project.check();
}

TEST(Yaml, ScalarsKeepTheirSpelling) {
  for (const std::string spelling : {"007", "NO", "null", "NULL", "1.10", "0x1F", "1e3", "2027-01-02", "a#b", "Off"}) {
    EXPECT_THAT(run_steps("  - set:\n      PID-2: " + spelling + "\n", kMessage),
                ElementsAre("MSH|^~\\&\rPID|1|" + spelling + "\r"));
  }
}

TEST(Yaml, KeysKeepTheirSpellingToo) {
  EXPECT_THAT(run_steps("  - map: {field: PID-1, values: {NO: a, NULL: b, 01: c, 1: d}}\n", "MSH|^~\\&\rPID|NULL\r"),
              ElementsAre("MSH|^~\\&\rPID|b\r"));
}

TEST(Yaml, AValueLeftOutIsEmptyEvenBeforeAKeyNamedNull) {
  EXPECT_THAT(run_steps("  - map:\n      field: PID-1\n      values:\n        1:\n        null: x\n", kMessage),
              ElementsAre("MSH|^~\\&\rPID|\r"));
}

TEST(Yaml, WhatWouldChangeInSilenceIsAnErrorAtItsPlace) {
  const std::vector<std::array<std::string, 3>> cases{
      {"PID-18: Acct #${PID-18}", "4:20", "cut the value short"},
      {"PID-18: #5", "4:15", "cut the value short"},
      {"PID-5: ! x", "4:14", "for a tag"},
      {"PID-5: !!str x", "4:14", "for a tag"},
      {"PID-5: &Smith", "4:14", "for an anchor"},
      {"PID-5: &Smith Jones", "4:14", "for an anchor"},
      {"PID-5: \"open", "4:14", "never closed"},
      {"PID-5: 'it''s", "4:14", "never closed"},
      {R"(PID-5: "\N")", "4:14", "its own escape"},
      {"PID-5:\u00A0x", "4:7", "no-break space"},
      {"PID-5: [x]", "4:14", "single quotes"},
      {"NTE-3: Note: x", "4:18", "quote the value"},
      {"PID-5: *x", "4:14", "quote the value"},
      {"{PID-2: ${PID-3}}", "4:16", "quote the value"},
      {"{NTE-3: a, PID-1}", "4:18", "without a value"},
      {"PID-2: a\n      PID-2: b", "5:7", "duplicate key `PID-2`"},
      {"PID-2: a\n---\nsteps: []", "6:1", "one document"},
  };
  for (const auto& [line, place, cause] : cases) {
    EXPECT_THAT(check_line(line), AllOf(HasSubstr("channels/test.yaml:" + place + ": error"), HasSubstr(cause)))
        << line;
  }
}

TEST(Yaml, CommentsAndQuotedValuesPass) {
  for (const char* line :
       {"PID-18: x # note", "PID-18: 'Acct #1' #note", "PID-18: 'it''s'", R"(PID-18: "a\"b")", "PID-18:  # none"}) {
    EXPECT_EQ(check_line(line), "") << line;
  }
}

TEST(Yaml, AnchorsAndMergesWork) {
  const Project project;
  project.channel(R"(
x-common: &common
  PID-2: two
  PID-3: three
steps:
  - set:
      <<: *common
      PID-3: &own mine
      PID-4: *own
)");
  EXPECT_THAT(project.run(kMessage), ElementsAre("MSH|^~\\&\rPID|1|two|mine|mine\r"));
}

TEST(Yaml, AliasesCannotMultiplyWithoutLimit) {
  std::string text = "x-0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 12; ++level) {
    const std::string alias = "*a" + std::to_string(level - 1) + ", ";
    text += "x-" + std::to_string(level) + ": &a" + std::to_string(level) + " [";
    for (int i = 0; i < 10; ++i) {
      text += alias;
    }
    text += "]\n";
  }
  const Project project;
  project.channel(text);
  EXPECT_THAT(project.check(), HasSubstr("more than 1000000 values"));
  project.channel("x-deep: " + std::string(101, '[') + std::string(101, ']'));
  EXPECT_THAT(project.check(), HasSubstr("more than 100 deep"));
}

TEST(Yaml, FilesSavedOnWindowsReadTheSame) {
  const std::string text = "source:\r\n  mllp:\r\n    listen: a:1\r\nsteps:\r\n  - set:\r\n      PID-2: x\r\n";
  std::string wide = "\xFF\xFE";
  for (const char c : text) {
    wide += {c, '\0'};
  }
  for (const std::string& bytes : {text, "\xEF\xBB\xBF" + text, wide}) {
    const Project project;
    project.write("channels/test.YML", bytes);
    EXPECT_THAT(project.run(kMessage), ElementsAre("MSH|^~\\&\rPID|1|x\r"));
  }
  EXPECT_THAT(check_line("PID-5: M\xFCller"), StartsWith("channels/test.yaml:4:1: error: this line is not UTF-8"));
}

TEST(Yaml, ADamagedFileLoadsOrNamesAPlace) {
  const std::string good = R"(x-a: &a {PID-2: 'b'}
steps:
  - filter: MSH-9.1 in ["A", "B"] # note
  - set: *a
  - each:
      of: OBX[* OBX-1 == "1"]
      steps:
        - insert: |
            NTE|${upper(OBX-5)}
destinations:
  out: {file: {path: '${meta.id}'}, on_reply: [{code: exists, action: hold}]}
)";
  constexpr std::string_view kNoise = " \n\t:-#&*!|>'\"[]{}$,?%\\~";
  std::mt19937 random(7);
  const Project project;
  for (int round = 0; round < 300; ++round) {
    std::string text = good;
    for (int edit = 0; edit < 3; ++edit) {
      text.replace(random() % text.size(), random() % 3, 1, kNoise[random() % kNoise.size()]);
    }
    project.channel(text);
    const std::string report = project.check();
    EXPECT_TRUE(report.empty() || report.starts_with("channels/test.yaml:")) << text;
  }
}

}  // namespace
}  // namespace levity::test
