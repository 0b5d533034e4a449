#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <thread>
#include <vector>

#include "parsers/hl7/dictionary.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/project.hpp"

namespace levity::test {
namespace {

using hl7::Dictionary;
using testing::HasSubstr;

std::string check(const std::string& steps) {
  const Project project;
  project.channel("steps:\n" + steps);
  return project.check();
}

TEST(Hl7Dictionary, TakesTheNearestVersion) {
  for (const Example& example : Examples{{"2.3.1", "2.3.1"},
                                         {" 2.4 ", "2.4"},
                                         {"2.1", "2.3"},
                                         {"2.5.2", "2.5.1"},
                                         {"2.10", "2.7.1"},
                                         {"", "2.5.1"},
                                         {"P", "2.5.1"}}) {
    EXPECT_EQ(Dictionary::nearest(example.given).version(), example.expected) << example.given;
  }
}

TEST(Hl7Dictionary, KnowsFieldsTypesAndTables) {
  const Dictionary& dictionary = Dictionary::nearest("2.5");
  const hl7::PartDefinition& name = *dictionary.segment("PID")->part(5);
  EXPECT_EQ(name.name, "Patient Name");
  EXPECT_TRUE(name.required);
  EXPECT_EQ(dictionary.type(name.type)->part(2)->name, "Given Name");
  EXPECT_EQ(dictionary.segment("ZPD"), nullptr);
  EXPECT_EQ(dictionary.segment("PID")->part(99), nullptr);

  const int status = dictionary.segment("OBX")->part(11)->table;
  EXPECT_TRUE(hl7::table_has(status, "F"));
  EXPECT_FALSE(hl7::table_has(status, "f"));
  EXPECT_EQ(dictionary.segment("PID")->part(8)->table, 0) << "a user-defined table";
}

void expect_whole(const std::string_view version) {
  const Dictionary& dictionary = Dictionary::nearest(version);
  EXPECT_EQ(dictionary.segment("OBX")->part(5)->type, hl7::kVaries) << version;
  EXPECT_EQ(dictionary.structure("ORU_R01")->members.front().name, "MSH") << version;
  for (const std::string& name : dictionary.segment_names()) {
    for (const hl7::PartDefinition& part : dictionary.segment(name)->parts) {
      EXPECT_TRUE(part.type == hl7::kVaries || dictionary.type(part.type) != nullptr) << version << name;
    }
  }
}

TEST(Hl7Dictionary, DefinesEveryTypeThatItNamesToAnyThread) {
  const auto read_all = [] {
    for (const std::string_view version : Dictionary::versions()) {
      expect_whole(version);
    }
  };
  const std::jthread other(read_all);
  read_all();
}

TEST(Hl7Doubt, CheckWarnsOfAPathThatNoVersionHas) {
  EXPECT_EQ(check("- set: {PID-5: 'a ${PDI-3}'}"),
            "channels/test.yaml:3:21: warning: no version of HL7 from 2.3 to 2.7.1 has a segment PDI\n"
            "    3 | - set: {PID-5: 'a ${PDI-3}'}\n"
            "      |                     ^\n"
            "      = did you mean `PID`?\n");
  for (const Example& example : Examples{{"- delete: PID-99", "PID has at most 40 fields"},
                                         {"- set: {PID-1.4: x}", "PID-1 has at most 1 component"},
                                         {"- filter: PID-5.2.2", "PID-5.2 has at most 1 subcomponent"},
                                         {"- filter: OBX[OBX-77]-5", "has OBX-77"},
                                         {"- delete: XYZ", "a site's own segments start with Z"}}) {
    EXPECT_THAT(check(example.given), HasSubstr(example.expected));
  }
}

TEST(Hl7Doubt, SparesWhatSomeVersionOrSomeSiteMayHave) {
  for (const char* path : {"ZPD-99.9.9", "OBX-5.30.2", "QPD-9.2", "PID-1.1.1", "PID-8.4", "PRT-1", "QRD-1", "$.a"}) {
    EXPECT_EQ(check(std::string("- filter: ") + path), "") << path;
  }
}

}  // namespace
}  // namespace levity::test
