// The steps that change a message in place: set, delete, insert and renumber.
#include <gmock/gmock.h>

#include "tests/support/examples.hpp"

namespace levity::test {
namespace {

TEST(Set, TakesTypedDelimitersAsStructureAndEscapesValues) {
  expect_bodies("PID|a^b&c|d~e",
                {
                    {"- set: {PID-3: ICU^01&x~B}", "PID|a^b&c|d~e|ICU^01&x~B"},
                    {"- set: {var.v: 'x^y|z', PID-3: '${var.v}^2'}", R"(PID|a^b&c|d~e|x\S\y\F\z^2)"},
                    {"- set: {PID-3: '${PID-1}'}", "PID|a^b&c|d~e|a^b&c"},
                    {"- set: {PID-3: 'x^${PID-1.2}'}", "PID|a^b&c|d~e|x^b&c"},
                    {"- set: {PID-3: 'x${PID-1}'}", R"(PID|a^b&c|d~e|xa\S\b\T\c)"},
                    {"- set: {PID-3: '${upper(PID-1)}'}", R"(PID|a^b&c|d~e|A\S\B\T\C)"},
                    {"- set: {PID-3: '${default(PID-9, PID-1)}'}", "PID|a^b&c|d~e|a^b&c"},
                    {"- set: {var.v: '${PID-1}', PID-3: '${var.v}'}", "PID|a^b&c|d~e|a^b&c"},
                    {"- set: {PID-3.2: x^y}", "PID|a^b&c|d~e|^x&y"},
                    {R"(- set: {PID-3: 'a\${"F"}\ $${b}'})", R"(PID|a^b&c|d~e|a\E\F\E\ ${b})"},
                    {"- set: {PID-3: '${null}', PID-4: '${1.50 * 2}', PID-5: 007}", R"(PID|a^b&c|d~e|""|3.00|007)"},
                });
}

TEST(Set, RunsFromTopToBottom) {
  expect_bodies("PID|a|b", {{"- set: {var.old: '${PID-1}', PID-1: '${PID-2}', PID-2: '${var.old}'}", "PID|b|a"}});
}

TEST(Set, WritesTheRepetitionsThatThePathNames) {
  expect_bodies("PID|a^1~b^2|c",
                {
                    {"- set: {PID-1: x}", "PID|x~b^2|c"},
                    {"- set: {PID-1: x~y~z}", "PID|x~y~z|c"},
                    {"- set: {'PID-1[4].2.2': x}", "PID|a^1~b^2~~^&x|c"},
                    {"- set: {'PID-1[*].2': x}", "PID|a^x~b^x|c"},
                    {"- set: {'PID-1[-1].1': x, 'PID-3[-1]': y}", "PID|a^1~x^2|c|y"},
                    {R"(- set: {'PID-1[PID-1.2 == "2"].1': x, 'PID-1[PID-1.2 == "9"].1': y})", "PID|a^1~x^2|c"},
                    {"- set: {PID-2: '${PID-1[*]}'}", "PID|a^1~b^2|a^1~b^2"},
                    {"- set: {PID-1: '${PID-2[*]}'}", "PID|c|c"},
                    {"- set: {PID-1: '${[]}'}", "PID||c"},
                });
}

TEST(Set, CreatesWhatIsMissingOnlyToHoldAValue) {
  expect_bodies("PID|1 NTE|1 OBR|1 OBX|1 NTE|2",
                {
                    {"- set: {EVN-1: a, PV1-2: b, PD1-1: c, ZPI-2: d}",
                     "EVN|a PID|1 PD1|c NTE|1 PV1||b OBR|1 OBX|1 NTE|2 ZPI||d"},
                    {"- set: {'OBX[2]-1': 2}", "PID|1 NTE|1 OBR|1 OBX|1 NTE|2 OBX|2"},
                    {"- set: {PID-9: '', ZPI-1: '', 'NK1[*]-1': x, 'ZPI-1[*]': x, 'ZPI-1[ZPI-1.2].1': x}",
                     "PID|1 NTE|1 OBR|1 OBX|1 NTE|2"},
                });
}

TEST(Set, RefusesWhatDoesNotFit) {
  expect_step_faults("PID|a^b&c|d OBX|1",
                     {
                         {"- set: {PID-2: a|b}", "`|` would start another field"},
                         {"- set: {PID-2.1: '${PID-1}'}", "do not fit into a component"},
                         {"- set: {PID-1.2: '${PID-2[*]}'}", "a list cannot go into a component"},
                         {"- set: {PID-1: 'x${PID-2[*]}'}", "a list stands where one value is needed"},
                         {"- set: {'PID-1[2]': x~y}", "several repetitions cannot replace one"},
                         {"- set: {'PID-1[-2]': x}", "too few repetitions"},
                         {"- set: {'OBX[3]-1': x}", "the segments before it are missing"},
                         {"- set: {'OBX[-2]-1': x}", "the segments before it are missing"},
                         {"- set: {'MSH[2]-3': x}", "another header"},
                         {"- set: {MSH-2: x}", "its delimiters must stay"},
                         {"- set: {PID: x}", "a whole segment cannot be set"},
                         {"- set:\n    PID-1: ${number(PID-2)}", "channels/test.yaml:4: set: not a number"},
                     });
}

TEST(Delete, RemovesSegmentsWithWhatTheyOwn) {
  expect_bodies(
      "PID|1 ORC|a OBR|a OBX|1 NTE|1 ZDS|1 OBX|2 SPM|a ORC|b OBR|b OBX|3",
      {
          {"- delete: OBX[1]", "PID|1 ORC|a OBR|a ZDS|1 OBX|2 SPM|a ORC|b OBR|b OBX|3"},
          {"- delete: OBX", "PID|1 ORC|a OBR|a ZDS|1 SPM|a ORC|b OBR|b"},
          {"- delete: OBR[1]", "PID|1 ZDS|1 ORC|b OBR|b OBX|3"},
          {"- delete: [ORC, PID, NK1]", "OBR|a OBX|1 NTE|1 ZDS|1 OBX|2 SPM|a OBR|b OBX|3"},
          {"- delete: OBX[* OBR-1 == 'a']", "PID|1 ORC|a OBR|a ZDS|1 SPM|a ORC|b OBR|b OBX|3"},
          {"- delete: {paths: 'OBX[1]', with: [NTE, ZDS]}", "PID|1 ORC|a OBR|a OBX|2 SPM|a ORC|b OBR|b OBX|3"},
      });
}

TEST(Delete, RemovesRepetitionsAndEmptiesComponents) {
  expect_bodies("PID|a^1~b^2~c^1|d", {
                                         {"- delete: PID-1", "PID||d"},
                                         {"- delete: PID-1[1]", "PID|b^2~c^1|d"},
                                         {"- delete: PID-1[-1]", "PID|a^1~b^2|d"},
                                         {"- delete: PID-1[* PID-1.2 == '1']", "PID|b^2|d"},
                                         {"- delete: PID-1.2", "PID|a^~b^~c^|d"},
                                         {"- delete: ['PID-1[7]', PID-9, PID-2.5]", "PID|a^1~b^2~c^1|d"},
                                     });
  expect_step_faults("", {{"- delete: MSH", "must stay"}, {"- delete: {paths: OBX, with: [nte]}", "segment names"}});
}

TEST(Insert, PutsSegmentsWhereTheyCutNoGroup) {
  expect_bodies(
      "ORC|a OBR|a NTE|a OBX|1 NTE|1 SPM|a",
      {
          {"- insert: ZPI|${OBR-1}^x", "ORC|a OBR|a NTE|a OBX|1 NTE|1 SPM|a ZPI|a^x"},
          {"- insert: {value: \"EVN|1\\nPID|2\\n\", after: MSH}", "EVN|1 PID|2 ORC|a OBR|a NTE|a OBX|1 NTE|1 SPM|a"},
          {"- insert: {value: OBX|n, after: OBX}", "ORC|a OBR|a NTE|a OBX|1 NTE|1 OBX|n SPM|a"},
          {"- insert: {value: OBX|n, after: OBR}", "ORC|a OBR|a NTE|a OBX|n OBX|1 NTE|1 SPM|a"},
          {"- insert: {value: NTE|n, after: OBX}", "ORC|a OBR|a NTE|a OBX|1 NTE|n NTE|1 SPM|a"},
          {"- insert: {value: ZDS|n, after: OBR}", "ORC|a OBR|a ZDS|n NTE|a OBX|1 NTE|1 SPM|a"},
          {"- insert: {value: PV1|n, before: OBR}", "PV1|n ORC|a OBR|a NTE|a OBX|1 NTE|1 SPM|a"},
          {"- insert: {value: TQ1|n, before: OBR}", "ORC|a TQ1|n OBR|a NTE|a OBX|1 NTE|1 SPM|a"},
          {"- insert: {value: \"ORC|n\\nOBR|n\", before: OBR}", "ORC|n OBR|n ORC|a OBR|a NTE|a OBX|1 NTE|1 SPM|a"},
          {"- insert: {value: NTE|n, into: OBR}", "ORC|a OBR|a NTE|a NTE|n OBX|1 NTE|1 SPM|a"},
          {"- insert: {value: OBX|n, into: OBR}", "ORC|a OBR|a NTE|a OBX|1 NTE|1 OBX|n SPM|a"},
          {"- insert: {value: NTE|n, after: 'NK1[*]'}", "ORC|a OBR|a NTE|a OBX|1 NTE|1 SPM|a"},
      });
}

TEST(Insert, CopiesAndMovesWholeGroups) {
  expect_bodies("ORC|a OBR|a OBX|1 NTE|1 OBX|2 ORC|b OBR|b OBX|3",
                {
                    {"- insert: {move: 'OBR[2]', before: OBR}", "ORC|b OBR|b OBX|3 ORC|a OBR|a OBX|1 NTE|1 OBX|2"},
                    {"- insert: {move: 'OBX[1]', into: 'OBR[2]'}", "ORC|a OBR|a OBX|2 ORC|b OBR|b OBX|3 OBX|1 NTE|1"},
                    {"- insert: {copy: 'OBX[1]', after: 'OBX[2]'}",
                     "ORC|a OBR|a OBX|1 NTE|1 OBX|2 OBX|1 NTE|1 ORC|b OBR|b OBX|3"},
                    {"- insert: {move: 'OBX[1]', after: 'OBX[1]'}", "ORC|a OBR|a OBX|1 NTE|1 OBX|2 ORC|b OBR|b OBX|3"},
                    {"- insert: {move: OBX, into: 'PV1[*]'}", "ORC|a OBR|a OBX|1 NTE|1 OBX|2 ORC|b OBR|b OBX|3"},
                });
}

TEST(Insert, AddsCopiesAndMovesRepetitions) {
  expect_bodies("PID|a^1~b^2~c^2|",
                {
                    {"- insert: {value: x~y, into: PID-1}", "PID|a^1~b^2~c^2~x~y|"},
                    {"- insert: {value: x, into: PID-2}", "PID|a^1~b^2~c^2|x"},
                    {"- insert: {value: x, before: PID-4}", "PID|a^1~b^2~c^2|||x"},
                    {"- insert: {value: x, after: 'PID-1[*]'}", "PID|a^1~x~b^2~x~c^2~x|"},
                    {"- insert: {value: '${PID-9}', into: PID-1}", "PID|a^1~b^2~c^2|"},
                    {"- insert: {copy: PID-1, into: PID-2}", "PID|a^1~b^2~c^2|a^1~b^2~c^2"},
                    {"- insert: {move: 'PID-1[2]', into: PID-2}", "PID|a^1~c^2|b^2"},
                    {"- insert: {move: 'PID-1[1]', into: PID-1}", "PID|b^2~c^2~a^1|"},
                    {R"(- insert: {move: 'PID-1[* PID-1.2 == "2"]', before: 'PID-1[1]'})", "PID|b^2~c^2~a^1|"},
                });
}

TEST(Insert, RefusesWhatWouldBreakTheMessage) {
  expect_step_faults("PID|a", {
                                  {"- insert: {value: NTE|1, after: OBX}", "the message has no OBX to insert at"},
                                  {"- insert: {value: NTE|1, before: MSH}", "nothing can go before MSH"},
                                  {"- insert: {value: x, into: MSH-2}", "its delimiters must stay"},
                                  {"- insert: {value: x, before: MSH-1}", "its delimiters must stay"},
                                  {"- insert: {value: x, into: PID-1.1}", "a component does not repeat"},
                                  {"- insert: {copy: PID-1, after: PID}", "segments go beside segments"},
                                  {"- insert: {value: x, into: PID, after: PID}", "only one of"},
                                  {"- {insert: hello, when: 'false'}", "must start with its three-letter name"},
                                  {"- insert: ${'ZPI|1'}", "must start with its three-letter name"},
                                  {"- insert: msh|x", "another header"},
                                  {"- insert: BTS|1", "another header or trailer"},
                              });
}

TEST(Renumber, StartsAgainUnderEachOwner) {
  expect_bodies("OBR|7 OBX|7 NTE NTE OBX|7 NTE OBR|7 OBX",
                {
                    {"- renumber: [OBR, OBX, NTE]", "OBR|1 OBX|1 NTE|1 NTE|2 OBX|2 NTE|1 OBR|2 OBX|1"},
                    {"- renumber: /OBX", "OBR|7 OBX|1 NTE NTE OBX|2 NTE OBR|7 OBX|3"},
                    {"- renumber: OBX-2", "OBR|7 OBX|7|1 NTE NTE OBX|7|2 NTE OBR|7 OBX||1"},
                });
}

}  // namespace
}  // namespace levity::test
