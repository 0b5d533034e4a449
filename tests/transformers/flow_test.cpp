// The steps that decide what goes on: filter, switch, use, build and dedupe.
#include <gmock/gmock.h>

#include <map>

#include "channels/pipeline.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/project.hpp"

namespace levity::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Filter, DropsTheMessageAndSkipsLaterSteps) {
  expect_bodies("PID|a",
                {
                    {"- filter: PID-1 == 'a'", "PID|a"},
                    {"- filter: PID-2\n- set: {PID-1: '${fail(\"reached\")}'}", ""},
                    {"- {filter: 'false', when: PID-1 == 'b'}\n- {set: {PID-2: x}, when: PID-1 == 'a'}", "PID|a|x"},
                });
}

TEST(Switch, RunsOnlyTheFirstCaseThatHolds) {
  const std::string cases = R"(
- switch:
    - {when: PID-1 == 'a', steps: [{set: {PID-1: b}}]}
    - {when: PID-1 == 'b', steps: [{filter: 'false'}]}
)";
  const std::string after = "- set: {PID-2: z}";
  EXPECT_EQ(body_after(cases + after, "PID|a"), "PID|b|z");
  EXPECT_EQ(body_after(cases + after, "PID|b"), "");
  EXPECT_EQ(body_after(cases + after, "PID|c"), "PID|c|z");
  EXPECT_EQ(body_after(cases + "    - steps: [{split: OBX}]\n" + after, "PID|c OBX|1 OBX|2"),
            "PID|c|z OBX|1 + PID|c|z OBX|2");
  expect_step_faults("", {{"- switch: [{steps: []}, {when: PID-1, steps: []}]", "only the last case"}});
}

TEST(Use, BindsConstantsDefaultsAndValuesOfTheMoment) {
  const Project project;
  project.write("steps/stamp.yaml", R"(
parameters: {field: , value: , tail: t^u}
steps:
  - set: {PID-1: changed}
  - set:
      ${param.field}: ${param.value}^${param.tail}
)");
  project.write("steps/twice.yaml", R"(
parameters: [value]
steps:
  - use: {steps: stamp, with: {field: PID-2, value: '${param.value}'}}
  - use: {steps: stamp, with: {field: PID-3, value: '${PID-1}', tail: '${param.value}'}}
)");
  project.channel("steps:\n- use: {steps: twice, with: {value: '${PID-1}'}}");
  EXPECT_THAT(project.run(message_of("PID|a\\F\\")), ElementsAre(message_of(R"(PID|changed|a\F\^t^u|changed^a\F\)")));
}

TEST(Use, SharedStepsSeeTheCurrentSegment) {
  const Project project;
  project.write("steps/mark.yaml", "parameters: [value]\nsteps:\n- set: {OBX-2: '${param.value}'}");
  project.channel("steps:\n- each: {of: OBX, steps: [{use: {steps: mark, with: {value: '${OBX-1}'}}}]}");
  EXPECT_THAT(project.run(message_of("OBX|1 OBX|2")), ElementsAre(message_of("OBX|1|1 OBX|2|2")));
}

std::string built(const std::string& lines, const std::string& message) {
  return message_after("- build:\n    hl7: |\n      " + lines, message);
}

TEST(Build, ReadsTheOldMessageAndKeepsWholeFieldsAndLines) {
  EXPECT_EQ(built(R"(MSH|^~\&|${MSH-5}||||${now()}||${MSH-9}
      PID|${PID-1[*]}|${PID-1.1}^${PID-2}|x ${PID-1}

      ${NK1[*]}
      ${PV1}
      )",
                  message_of(R"(PID|a^b~c|d\F\e NK1|1|x^y NK1|2)")),
            "MSH|^~\\&|EHR||||20270102070000-0500||ORU^R01\rPID|a^b~c|a^d\\F\\e|x a\\S\\b\rNK1|1|x^y\rNK1|2\r");
}

TEST(Build, ChangesDelimitersAndCharacterSet) {
  EXPECT_EQ(
      built("MSH#:;!@################8859/1\n      PID#${PID-1}#|^:é\n      ${NK1}", message_of("PID|é^#~b NK1|a^b")),
      "MSH#:;!@################8859/1\rPID#\xE9:!F!#|^:\xE9\rNK1#a:b\r");
  EXPECT_EQ(built("${/}", "MSH#:;!@#A:B\rPID#|\r"), "MSH|^~\\&|A^B\rPID|\\F\\\r");
}

TEST(Build, RefusesWhatIsNoMessage) {
  for (const Example& example : Examples{{"PID|1", "must start with MSH"},
                                         {"${'MSH'}|a", "must start with MSH"},
                                         {"${MSH}\n      ${MSH}", "another header"},
                                         {"${MSH}\n      ${MSH-9}", "three-letter name"},
                                         {"MSH|^~\\&|é|||||||||||||||ASCII", "lacks a character of the header"}}) {
    EXPECT_THAT(built(example.given, message_of("")), HasSubstr(example.expected));
  }
}

using Entries = std::map<std::string, std::string>;

class SharedMemory final : public Memory {
 public:
  explicit SharedMemory(Entries& entries) : entries_(entries) {}

  std::optional<std::string> recall(const std::string& key) override {
    return entries_.contains(key) ? std::optional(entries_.at(key)) : std::nullopt;
  }
  void remember(std::string key, std::string value, Time /*until*/) override { entries_[key] = std::move(value); }

 private:
  Entries& entries_;
};

/// A channel whose steps remember from one message to the next.
class Feed {
 public:
  explicit Feed(const std::string& steps) {
    const Project project;
    project.channel("steps:\n" + steps);
    configuration_ = project.load();
  }

  /// How many messages come out for this one.
  std::size_t outputs(MessageId id, std::chrono::minutes at, std::string_view body) {
    const Received origin{id, Time(at), {}, share(message_of(body))};
    SharedMemory memory(entries_);
    return Pipeline(configuration_.channels.front(), origin, 0).run_channel(memory).messages.size();
  }

 private:
  Configuration configuration_;
  Entries entries_;
};

TEST(Dedupe, TheWindowRunsFromTheFirstWithAKey) {
  Feed feed("- dedupe: {key: '${PID-1}', within: 1h}");
  EXPECT_EQ(feed.outputs(1, 50min, "PID|a"), 1);
  EXPECT_EQ(feed.outputs(2, 55min, "PID|a|other"), 0);
  EXPECT_EQ(feed.outputs(3, 56min, "PID|b"), 1);
  EXPECT_EQ(feed.outputs(4, 109min, "PID|a"), 0);
  EXPECT_EQ(feed.outputs(5, 110min, "PID|a"), 1);
  EXPECT_EQ(feed.outputs(6, 169min, "PID|a"), 0);
}

TEST(Dedupe, ARepeatedRunGivesTheSameVerdict) {
  Feed feed("- dedupe: {within: 1h}");
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(feed.outputs(1, 50min, "PID|a"), 1);
    EXPECT_EQ(feed.outputs(2, 70min, "PID|a"), 0);
    EXPECT_EQ(feed.outputs(3, 115min, "PID|a"), 1);
  }
}

TEST(Dedupe, KeysThatOnlyLookAlikeDiffer) {
  Feed joined("- dedupe: ${PID-1}${PID-2}");
  EXPECT_EQ(joined.outputs(1, 0min, "PID|ab|c"), 1);
  EXPECT_EQ(joined.outputs(2, 0min, "PID|a|bc"), 1);
  Feed two_steps("- dedupe: ${PID-1}\n- dedupe: ${PID-2}");
  EXPECT_EQ(two_steps.outputs(1, 0min, "PID|1|2"), 1);
  EXPECT_EQ(two_steps.outputs(2, 0min, "PID|2|3"), 1);
}

TEST(Dedupe, AnEmptyKeyAlwaysPassesAndAConstantOneIsRefused) {
  Feed feed("- dedupe: id-${PID-1}");
  EXPECT_EQ(feed.outputs(1, 0min, "PID"), 1);
  EXPECT_EQ(feed.outputs(2, 0min, "PID"), 1);
  expect_step_faults("", {{"- dedupe: MSH-10", "the same for every message"}});
}

TEST(Dedupe, TellsThePartsOfOneMessageApart) {
  Feed feed("- split: OBX\n- dedupe: ${OBX-1}");
  EXPECT_EQ(feed.outputs(1, 0min, "OBX|a OBX|b OBX|a"), 2);
  EXPECT_EQ(feed.outputs(2, 0min, "OBX|b OBX|c"), 1);
}

}  // namespace
}  // namespace levity::test
