#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "tests/support/examples.hpp"
#include "tests/support/project.hpp"

namespace levity::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

/// In `body`, a space ends a segment.
std::string result(std::string body, const std::string& version = "2.5.1", const std::string& type = "ORU^R01") {
  std::ranges::replace(body, ' ', '\r');
  return "MSH|^~\\&|||||20270102||" + type + "|1|P|" + version + '\r' + body + '\r';
}

std::string observing(const std::string& segments) { return result("PID|||1||Ash OBR||||GLU " + segments); }

/// The place and code of each finding. `options` are those of the step, each followed by a comma.
std::string found(const std::string& message, const std::string& options = "", const Project& project = Project()) {
  project.channel("steps:\n- validate: {" + options + R"( into: var.found}
- build: {text: '${for var.found[*]}${$.place} ${$.code};${end}'}
)" + (message.starts_with("MSH") ? "" : "format: json\n"));
  return project.run(message).at(0);
}

std::string failure(const std::string& message, const std::string& options = "") {
  return fault_of([&] { run_steps("- validate: {" + options + "}", message); });
}

TEST(Validate, PassesAValidMessageOnUnchanged) {
  const std::string message = observing("ZAB|x OBX|1|NM|GLU||-5.5~+.5||||||F" + std::string(30, '|') + "more NTE|1");
  EXPECT_EQ(message_after("- validate:", message), message);
}

TEST(Validate, FailsWithAllFindingsAndKeepsContentOutOfTheCause) {
  EXPECT_EQ(failure(result("PID|||1||||1980-01-01 OBR||||GLU")),
            "channels/test.yaml:4: validate: the message is not valid, with 2 findings: "
            "PID-5: Patient Name is required [101]; PID-7: Date/Time of Birth is \"1980-01-01\", which is not a time, "
            "YYYY[MM[DD[HH[MM[SS]]]]][+ZZZZ] [102]");
}

TEST(Validate, FindsWhatIsRequired) {
  EXPECT_EQ(found(result("PID|||1~^^^H||^^ OBR")), "PID-3[2].1 101;PID-5 101;OBR-4 101;");
  EXPECT_EQ(found(observing("OBX|||A||||||||F OBX|||A||5||||||F")), "OBX[2]-2 101;");
  EXPECT_EQ(found(result("PID|||1||\"\"||\"\" OBR||||GLU")), "") << "null is a value of any type";
}

TEST(Validate, HoldsAnObservationToTheTypeThatItNames) {
  for (const Example& example : Examples{{"NM|A||1,5", "OBX-5 102;"},
                                         {"NM|A||1~1e3", "OBX-5[2] 102;"},
                                         {"ST|A||1,5", ""},
                                         {"SN|A||>^many", "OBX-5.2 102;"},
                                         {"DT|A||20240229", ""},
                                         {"DT|A||20230229", "OBX-5 102;"},
                                         {"DT|A||2024022912", "OBX-5 102;"},
                                         {"TM|A||235959.5-0330", ""},
                                         {"TM|A||2560", "OBX-5 102;"},
                                         {"TS|A||202401021200+0100^M", ""},
                                         {"XX|A||1", "OBX-2 103;"}}) {
    EXPECT_EQ(found(observing("OBX|1|" + example.given + "||||||F")), example.expected) << example.given;
  }
}

TEST(Validate, EnforcesHl7sTablesAndNotTheUsers) {
  EXPECT_EQ(found(result("PID|||1||Ash^^^^^^?|||female OBR||||GLU OBX|||A||||||||done")), "PID-5.7 103;OBX-11 103;");
}

TEST(Validate, GivesOneFindingForEachFaultInTheOrder) {
  const std::string order = "checks: order,";
  EXPECT_EQ(found(result("PID OBX OBX"), order), "OBR 100;");
  EXPECT_EQ(found(result("PID OBR OBX PV1 OBX RXA"), order), "PV1 100;RXA 100;");
  EXPECT_EQ(found(result("EVN PID PV1 PID", "2.5", "ADT^A08"), order), "PID[2] 100;");
  EXPECT_EQ(found(result("PID PV1 EVN", "2.5", "ADT^A08"), order), "EVN 100;");
  EXPECT_EQ(found(result("OBR junk"), order), " 100;");
  EXPECT_THAT(failure(result("EVN PID", "2.3", "ADT^A01"), order),
              EndsWith("PV1: ADT_A01 of version 2.3 requires this segment at the end [100]"));
}

TEST(Validate, FindsTheStructureByEventOrByName) {
  EXPECT_EQ(found(result("PID", "2.5", "ACK^A01"), "checks: order,"), "MSA 100;PID 100;");
  EXPECT_EQ(found(result("PID", "2.5", "ORU^Z99^ORU_R01"), "checks: order,"), "OBR 100;");
  EXPECT_EQ(found(result("PID", "2.5", "ZZZ^Z99"), "checks: order,"), "");
  EXPECT_EQ(found(result("PID", "2.5", "ZZZ^Z99"), "checks: unknown,"), "MSH-9 200;");
}

TEST(Validate, GoesByTheMessagesVersionUnlessGivenOne) {
  const std::string message = result("OBR||||GLU SPM||||BLD", "2.3");
  EXPECT_EQ(found(message), "SPM 100;");
  EXPECT_EQ(found(message, "version: 2.5,"), "");
}

TEST(Validate, ChecksOnlyWhatLastsInAVersionThatItDoesNotKnow) {
  const std::string message = result("RF1|||||||||||x OBX|x||A||||||||V", "2.8");
  EXPECT_EQ(found(message, "except: [MSH, RF1-6],"), "OBX-1 102;");
}

TEST(Validate, KnowsWhereTheDefinitionsAreWrong) {
  EXPECT_EQ(found(result("ORC|NW OBR||||GLU", "2.3")), "");
  EXPECT_EQ(found(result("OBR||||GLU OBX||ST|A||x||||||F", "2.3.1")), "");
  EXPECT_EQ(found(result("PID|||1||Ash ORC|NW OBR||||GLU", "2.6", "OML^O21")), "");
}

TEST(Validate, IsStricterOnRequest) {
  const std::string message = result("PID|12345|||||||Ü~M OBR|1^2 NTE|||||x ZAB|1");
  EXPECT_EQ(found(message, "checks: lengths,"), "PID-1 102;");
  EXPECT_EQ(found(message, "checks: repetitions,"), "PID-8[2] 102;");
  EXPECT_EQ(found(message, "checks: unknown,"), "OBR-1.2 102;NTE-5 102;ZAB 100;");
}

TEST(Validate, LeavesExceptionsAlone) {
  const std::string message = result("PID|x||^^^H||||x RXA", "2.5", "ADT^A01");
  EXPECT_EQ(found(message, "except: [EVN, PV1, RXA, PID-3, PID-5, PID-7],"), "PID-1 102;");
}

TEST(Validate, ReportsTheFirstHundred) {
  std::string segments;
  for (int count = 0; count < 101; ++count) {
    segments += "OBX|||A ";
  }
  EXPECT_THAT(failure(observing(segments)),
              testing::AllOf(HasSubstr("more than 100 findings"), EndsWith("OBX[100]-11: Observation Result Status is "
                                                                           "required [101]")));
}

TEST(ValidateRules, HoldEverySegmentAndRepetition) {
  const std::string message = result("PID|||1^^^^MR~2||\"\"|||X OBX|1|||||mg OBX|2");
  const auto by = [&](const std::string& options) { return found(message, "checks: [], " + options + ","); };
  EXPECT_EQ(by("required: [PID-3.5, PID-5, OBX-6, PV1-2, NK1, PID, MSH-2]"),
            "PID-3[2].5 101;PID-5 101;OBX[2]-6 101;PV1-2 101;NK1 101;");
  EXPECT_EQ(by(R"(required: ['OBX[1]-6', 'PID-3[PID-3.5 == "MR"].1', 'PID-3[PID-3.5 == "SS"].1'])"), "PID-3.1 101;");
  EXPECT_EQ(by("rules: [{field: PID-8, values: [F, M]}, {field: OBX-6, max_length: 1}]"), "PID-8 103;OBX-6 102;");
  EXPECT_EQ(by("rules: [{of: NK1, field: NK1-2, required: true}, {of: OBX, field: OBX-6, required: true}]"),
            "OBX[2]-6 101;");
}

TEST(ValidateRules, HaveConditionsWithAMessageAndAPlace) {
  const std::string rule = R"(checks: [], rules: {of: OBX, when: OBX-2 == "NM", condition: number(OBX-5) < 10,
    field: OBX-5, code: 102, message: '${OBX-3} is too high'})";
  EXPECT_THAT(failure(result("OBX||NM|K||4 OBX||ST|Cl||99 OBX||NM|Na||140"), rule),
              EndsWith("1 finding: OBX[3]-5: Na is too high [102]"));
  EXPECT_EQ(found(result("OBX||NM|||none OBX||NM|||11"), rule + ","), "OBX-5 102;OBX[2]-5 102;");
}

TEST(ValidateRules, TakeValuesFromATable) {
  const Project project;
  project.write("codes.csv", "name;code\nGlucose;GLU\n");
  EXPECT_EQ(found(result("OBX|||GLU OBX|||NA OBX|||K"),
                  "checks: [], rules: {field: OBX-3.1, table: codes.csv, column: code, values: K},", project),
            "OBX[2]-3.1 103;");
}

TEST(ValidateRules, WorkOnAnyFormat) {
  const std::string order = R"({"id": "", "tags": ["a", "c"], "items": [{"n": 1}, {}]})";
  EXPECT_EQ(found(order,
                  "required: $.id, rules: [{field: $.tags, values: [a, b]}, "
                  "{of: $.items, field: $.n, required: true}],"),
            "$.id 101;item 2 of $.tags 103;$.n in item 2 of $.items 101;");
  EXPECT_THAT(fault_of([&] { found(order); }), HasSubstr("the standard's checks are for HL7, and the message is json"));
}

TEST(ValidateRules, ThatCannotWorkAreRefusedWhenLoading) {
  for (const Example& example : Examples{{"checks: [type]", "did you mean `types`?"},
                                         {"checks: []", "there is nothing to check"},
                                         {"except: 'OBX[2]'", "without an index"},
                                         {"rules: {field: PID-8}", "rule 1: the rule asks for nothing"},
                                         {"rules: {values: [F]}", "which field"},
                                         {"rules: {condition: PID-8}", "needs a `message`"},
                                         {"rules: {field: PID-8, required: true, code: 5}", "100"}}) {
    EXPECT_THAT(failure(result("PID"), example.given), HasSubstr(example.expected));
  }
}

}  // namespace
}  // namespace levity::test
