// Which segments belong together, as `each` and `split` show it.
#include <gmock/gmock.h>

#include "tests/support/examples.hpp"

namespace levity::test {
namespace {

std::string each(const std::string& of, const std::string& steps, const std::string& with = "") {
  return "- each: {of: '" + of + "', " + (with.empty() ? "" : "with: " + with + ", ") + "steps: [" + steps + "]}\n";
}

/// Steps that write a value into field 2 of each such segment.
std::string noting(const std::string& segment, const std::string& value, const std::string& with = "") {
  return each(segment, "{set: {" + segment + "-2: '" + value + "'}}", with);
}

TEST(Each, APathMeansTheSegmentItsGroupOrItsOwners) {
  expect_bodies("PID|p NTE|p ORC|c OBR|a NTE|a OBX|1 NTE|n OBX|2 SPM|s OBR|b OBX|3",
                {
                    {noting("OBX", "${PID-1}${ORC-1}${OBR-1}${NTE-1}${SPM-1}"),
                     "PID|p NTE|p ORC|c OBR|a NTE|a OBX|1|pcans NTE|n OBX|2|pcas SPM|s OBR|b OBX|3|pb"},
                    {noting("OBR", "${join(OBX[*]-1, \"+\")}/${count(/OBX[*])}"),
                     "PID|p NTE|p ORC|c OBR|a|1+2/3 NTE|a OBX|1 NTE|n OBX|2 SPM|s OBR|b|3/3 OBX|3"},
                    {noting("NTE", "${OBR-1}${OBX-1}"),
                     "PID|p NTE|p ORC|c OBR|a NTE|a|a1 OBX|1 NTE|n|a1 OBX|2 SPM|s OBR|b OBX|3"},
                });
}

TEST(Each, OwnersHoldInsideAMatchAndAnInnerEach) {
  const std::string inner = "{each: {of: PID-1, steps: [{insert: {value: '${PID-1}${OBR-1}', into: OBX-2}}]}}";
  expect_bodies("PID|a~b NK1|a|x NK1|b|y OBR|a OBX|1 OBR|b OBX|2",
                {
                    {noting("OBX", "${NK1[NK1-1 == OBR-1]-2}"), "PID|a~b NK1|a|x NK1|b|y OBR|a OBX|1|x OBR|b OBX|2|y"},
                    {each("OBX", inner), "PID|a~b NK1|a|x NK1|b|y OBR|a OBX|1|aa~ba OBR|b OBX|2|ab~bb"},
                });
  expect_bodies("PID|a~b OBR|a OBX|1 OBR|b OBX|2 PID|c",
                {{noting("OBX", "${PID-1[PID-1 == OBR-1]}"), "PID|a~b OBR|a OBX|1|a OBR|b OBX|2|b PID|c"}});
}

TEST(Each, SeveralPatientsOwnAllUpToTheNext) {
  expect_bodies("EVN|e PID|p PV1|v ZPI|z OBR|a OBX|1 PID|q OBR|b OBX|2",
                {
                    {noting("OBX", "${EVN-1}${PID-1}${PV1-1}${ZPI-1}"),
                     "EVN|e PID|p PV1|v ZPI|z OBR|a OBX|1|epvz PID|q OBR|b OBX|2|eq"},
                    {"- delete: PID[1]", "EVN|e PID|q OBR|b OBX|2"},
                    {"- split: PID", "EVN|e PID|p PV1|v ZPI|z OBR|a OBX|1 + EVN|e PID|q OBR|b OBX|2"},
                    {"- split: OBX", "EVN|e PID|p PV1|v ZPI|z OBR|a OBX|1 + EVN|e PID|q OBR|b OBX|2"},
                });
}

TEST(Each, AnOrcAfterItsObrBelongsToThatOrder) {
  expect_bodies(
      "SPM|s OBR|a ORC|c OBX|1 OBR|b ORC|d OBX|2 SPM|t OBR|e OBX|3",
      {
          {noting("OBX", "${SPM-1}${OBR-1}${ORC-1}"),
           "SPM|s OBR|a ORC|c OBX|1|sac OBR|b ORC|d OBX|2|sbd SPM|t OBR|e OBX|3|te"},
          {"- split: OBR", "SPM|s OBR|a ORC|c OBX|1 + SPM|s OBR|b ORC|d OBX|2 + SPM|t OBR|e OBX|3"},
          {each("OBR", "{set: {ORC-1: n}}"), "SPM|s OBR|a ORC|n OBX|1 OBR|b ORC|n OBX|2 SPM|t OBR|e ORC|n OBX|3"},
      });
  expect_bodies("OBR|a ORC|c OBR|b OBX|1", {{"- split: OBR", "OBR|a + ORC|c OBR|b OBX|1"}});
}

TEST(Each, OtherKindsOfMessageHaveTheirGroups) {
  expect_bodies("ORC|a RXA|1 RXR|r OBX|1 ORC|b RXA|2 OBX|2",
                {{noting("OBX", "${ORC-1}${RXA-1}${RXR-1}"), "ORC|a RXA|1 RXR|r OBX|1|a1r ORC|b RXA|2 OBX|2|b2"}});
  expect_bodies("IN1|1 IN2|a IN3|b IN1|2 IN2|c", {{"- delete: IN1[1]", "IN1|2 IN2|c"}});
  expect_bodies("FT1|1 PR1|a OBR|a FT1|2 PR1|b", {{"- split: FT1", "FT1|1 PR1|a OBR|a + FT1|2 PR1|b"}});
}

TEST(Each, WithListsTheMembersOfAGroup) {
  expect_bodies("OBX|1 ZDS|x OBX|2 OBX|3 ZDS|y",
                {
                    {noting("OBX", "${ZDS-1}", "[ZDS]"), "OBX|1|x ZDS|x OBX|2 OBX|3|y ZDS|y"},
                    {each("OBX", "{set: {ZDS-1: n, ZDS-2: m}}", "[ZDS]"), "OBX|1 ZDS|n|m OBX|2 ZDS|n|m OBX|3 ZDS|n|m"},
                    {each("OBX[1]", "{delete: OBX}", "[ZDS]"), "OBX|2 OBX|3 ZDS|y"},
                });
}

TEST(Each, CreatesAMissingSegmentOnceAndInItsGroup) {
  expect_bodies(
      "OBR|a OBX|1 OBX|2 OBR|b OBX|3",
      {
          {each("OBX", "{set: {NTE-1: n, NTE-2: m}}"), "OBR|a OBX|1 NTE|n|m OBX|2 NTE|n|m OBR|b OBX|3 NTE|n|m"},
          {each("OBR", "{set: {NTE-1: n}}"), "OBR|a NTE|n OBX|1 OBX|2 OBR|b NTE|n OBX|3"},
          {each("OBX", "{set: {ORC-1: n, ORC-2: m}}"), "ORC|n|m OBR|a OBX|1 OBX|2 ORC|n|m OBR|b OBX|3"},
          {each("OBX", "{set: {SPM-1: n}}"), "OBR|a OBX|1 OBX|2 SPM|n OBR|b OBX|3 SPM|n"},
      });
  expect_step_faults("OBX|1", {{each("OBX", "{set: {OBR-1: n}}"), "the current segment has no OBR"},
                               {each("OBX", "{set: {'OBX[2]-1': n}}"), "write /OBX[2]-1"}});
}

TEST(Each, VisitsTheSegmentsThatWereThereAtItsStart) {
  expect_bodies(
      "OBX|1 NTE|a OBX|2 OBX|3",
      {
          {each("OBX", "{insert: {copy: OBX, after: OBX}}"), "OBX|1 NTE|a OBX|1 NTE|a OBX|2 OBX|2 OBX|3 OBX|3"},
          {each("OBX", "{delete: OBX, when: OBX-1 != '3'}"), "OBX|3"},
          {each("OBX", "{delete: '/OBX[-1]'}, {set: {OBX-2: n}}"), "OBX|1|n NTE|a"},
          {each("OBX", "{insert: {value: NTE|n, into: OBX}}, {renumber: NTE}"),
           "OBX|1 NTE|1 NTE|2 OBX|2 NTE|1 OBX|3 NTE|1"},
          {each("OBX", "{set: {var.all: '${var.all}${OBX-1}'}}") + "- set: {NTE-1: '${var.all}'}",
           "OBX|1 NTE|123 OBX|2 OBX|3"},
      });
}

TEST(Each, ASegmentKeepsTheOwnersThatItHadAtTheStart) {
  const std::string steps = "{insert: {value: 'OBR|${OBR-1}${OBX-1}', before: OBX}}";
  EXPECT_EQ(body_after(each("OBX", steps) + noting("OBX", "${OBR-1}"), "OBR|a OBX|1 OBX|2"),
            "OBR|a OBR|a1 OBX|1|a1 OBR|a2 OBX|2|a2");
}

TEST(Each, NothingIsCreatedForADeletedSegment) {
  expect_bodies("OBX|1 OBX|2",
                {{each("OBX", "{delete: OBX, when: OBX-1 == '1'}, {set: {OBX-2: n, NTE-1: n}}"), "OBX|2|n NTE|n"}});
}

TEST(Each, VisitsRepetitionsWhileTheyAreAddedAndRemoved) {
  expect_bodies(
      "PID|a~b~c|z",
      {
          {each("PID-1", "{set: {PID-1.2: '${PID-1.1}${PID-2}'}}"), "PID|a^az~b^bz~c^cz|z"},
          {each("PID-1", "{delete: PID-1, when: PID-1 != 'c'}, {set: {PID-1.2: n}}"), "PID|c^n|z"},
          {each("PID-1", "{insert: {value: n, before: PID-1}}, {set: {PID-1.2: m}}"), "PID|n~a^m~n~b^m~n~c^m|z"},
          {each("PID-1", "{insert: {copy: PID-1, into: PID-2}}"), "PID|a~b~c|z~a~b~c"},
          {each("PID-1", "{delete: 'PID-1[*]'}, {insert: ZZZ}"), "PID||z ZZZ"},
          {each("PID-1[4]", "{insert: ZZZ}"), "PID|a~b~c|z"},
      });
}

TEST(Each, RefusesStepsThatActOnAWholeMessage) {
  expect_step_faults("", {{each("OBX", "{filter: 'true'}"), "cannot stand inside `each`"},
                          {each("OBX", "{switch: [{steps: [{split: NTE}]}]}"), "cannot stand inside `each`"},
                          {each("PID-3.1", "{delete: PID-3}"), "a component does not repeat"}});
}

TEST(Split, KeepsTheGroupItsOwnersAndWhatIsCommon) {
  expect_bodies("PID|p ORC|c OBR|a NTE|a OBX|1 NTE|n OBX|2 SPM|s OBR|b OBX|3 ZZZ",
                {
                    {"- split: OBX",
                     "PID|p ORC|c OBR|a NTE|a OBX|1 NTE|n SPM|s ZZZ + PID|p ORC|c OBR|a NTE|a OBX|2 SPM|s ZZZ + "
                     "PID|p OBR|b OBX|3 ZZZ"},
                    {"- split: OBR", "PID|p ORC|c OBR|a NTE|a OBX|1 NTE|n OBX|2 SPM|s ZZZ + PID|p OBR|b OBX|3 ZZZ"},
                    {"- split: OBX[* OBX-1 == '3']", "PID|p OBR|b OBX|3 ZZZ"},
                    {"- split: NK1", ""},
                });
}

TEST(Split, EveryPartKeepsTheOnlyPatient) {
  expect_bodies("PID|p NTE|p OBX|1 NTE|n", {{"- split: NTE", "PID|p NTE|p + PID|p OBX|1 NTE|n"}});
}

TEST(Split, WhatWithLeavesOutStaysWithItsOwner) {
  expect_bodies("ORC|c OBR|a ZDS|x OBX|1 NTE|n ORC|d OBR|b ZDS|y OBX|2",
                {{"- split: {of: OBR, with: [OBX, ZDS]}", "ORC|c OBR|a ZDS|x OBX|1 NTE|n + ORC|d OBR|b ZDS|y OBX|2"}});
}

TEST(Split, PartsAreIndependentAndInheritVariables) {
  expect_bodies("PID|p OBX|1 OBX|2 OBX|3", {{"- set: {var.v: v}\n- split: OBX\n- filter: OBX-1 != '2'\n"
                                             "- set: {var.v: '${var.v}${OBX-1}', PID-1: '${PID-1}${var.v}'}",
                                             "PID|pv1 OBX|1 + PID|pv3 OBX|3"}});
}

}  // namespace
}  // namespace levity::test
