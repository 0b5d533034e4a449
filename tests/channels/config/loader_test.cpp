#include <gmock/gmock.h>

#include "tests/support/project.hpp"

namespace levity::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kMessage = "MSH|^~\\&\rPID|1\r";

std::string check(std::string_view rest) {
  const Project project;
  project.channel(rest);
  return project.check();
}

std::string check_destination(const std::string& options) { return check("destinations:\n  out: {" + options + "}\n"); }

TEST(Loader, AFaultShowsItsLineAndALikelyFix) {
  EXPECT_EQ(check("steps:\n  - set:\n      PID-5.1: é ${uper(PID-5.1)}\n"),
            "channels/test.yaml:4:20: error: unknown function `uper`\n"
            "    4 |       PID-5.1: é ${uper(PID-5.1)}\n"
            "      |                    ^\n"
            "      = did you mean `upper`?\n");
}

TEST(Loader, EveryFaultIsReportedAtOnce) {
  const Project project;
  project.write("levity.yaml", "stop_timeout: 10\n");
  project.write("channels/other.yaml", "sorce: {}\n");
  project.channel("steps:\n  - sett: {}\n  - build:\n      hl7: |\n        MSH|^~\\&\n        PID|${nope}\n");
  EXPECT_THAT(project.check(), AllOf(HasSubstr("levity.yaml:1:15: error: expected a duration with its unit"),
                                     HasSubstr("other.yaml:1:1: error: unknown key `sorce`"),
                                     HasSubstr("test.yaml:3:5: error: unknown key `sett`"),
                                     HasSubstr("test.yaml:7:15: error: unknown name `nope`")));
}

TEST(Loader, OptionsAreCheckedByTheirSpecs) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "does not say what kind it is"},
      {"mllp: {}", "exactly one of `listen`, `connect`"},
      {"mllp: {connect: 'a:1'}, file: {path: x}", "of one kind"},
      {"file: {}", "`path` is missing"},
      {"mllp: {connect: a}", "expected HOST:PORT"},
      {"mllp: {connect: 'a:65536'}", "expected HOST:PORT"},
      {"mllp: {connect: '${MSH-5}:1'}", "cannot depend on a message"},
      {"mllp: {connect: 'a:1', max_size: 5}", "size with its unit"},
      {"mllp: {connect: 'a:1', ack: aplication}", "did you mean `application`?"},
      {"mllp: {connect: 'a:1'}, enabled: maybe", "true or false"},
      {"mllp: {connect: 'a:1'}, tries: 0", "at least once"},
      {"mllp: {connect: 'a:1'}, lanes: 2", "needs `order_by`"},
      {"mllp: {connect: 'a:1'}, order_by: PID-3, lanes: 257", "1 to 256 lanes"},
      {"mllp: {listen: 'a:1'}, order_by: PID-3", "only one lane"},
      {"mllp: {connect: 'a:1'}, on_reply: [{code: AX, action: hold}]", "no code `AX`"},
      {"mllp: {connect: 'a:1'}, on_reply: [{text: '(', action: hold}]", "not a regular expression"},
  };
  for (const auto& [options, cause] : cases) {
    EXPECT_THAT(check_destination(options), HasSubstr(cause)) << options;
  }
  EXPECT_THAT(check("charset: UTF-16\n"), HasSubstr("UTF-16 and UTF-32 cannot be used"));
  EXPECT_THAT(check("time_zone: Mars/Olympus\n"), HasSubstr("unknown time zone"));
  EXPECT_THAT(check("format: hl8\n"), HasSubstr("did you mean `hl7`?"));
}

TEST(Loader, DefaultsAreThoseOfThePromises) {
  const Project project;
  project.channel("destinations:\n  out: {mllp: {connect: '[::1]:1'}}\n");
  const Configuration configuration = project.load();
  const DestinationDefinition& destination = configuration.channels.at(0).destinations.at(0);
  EXPECT_EQ(configuration.data, project.path() / "data");
  EXPECT_EQ(configuration.channels[0].name, "test");
  EXPECT_EQ(destination.lanes, 1);
  EXPECT_EQ(destination.policy.tries, 3);
  EXPECT_EQ(destination.policy.first_delay, 1s);
  EXPECT_EQ(destination.policy.sick_after, 5);
}

TEST(Loader, QuantitiesCarryUnits) {
  const Project project;
  project.channel("");
  project.write("levity.yaml", "stop_timeout: 1.5 m\ndisk_reserve: 2gib\n");
  EXPECT_EQ(project.load().stop_timeout, 90s);
  EXPECT_EQ(project.load().disk_reserve, 2048 * kMiB);
}

TEST(Loader, TwoChannelsCannotShareAName) {
  const Project project;
  project.channel("");
  project.write("channels/z.yaml", "name: test\nsource: {mllp: {listen: 'a:1'}}\n");
  EXPECT_THAT(project.check(), HasSubstr("z.yaml:1:7: error: another channel is named `test`"));
}

TEST(Loader, AVariableThatNothingSetsIsAWarning) {
  EXPECT_THAT(check("steps:\n  - set:\n      var.side: L\n      PID-2: ${var.sied}\n"),
              AllOf(HasSubstr("5:14: warning: no step sets var.sied"), HasSubstr("did you mean `side`?")));
}

TEST(Environment, TheProcessComesBeforeTheFile) {
  Project project;
  project.channel("steps:\n  - set:\n      PID-2: ${env.A}-${env.B}\n");
  project.write("environments/test.yaml", "A: file\nB: 007^x\n");
  project.variables["A"] = "process";
  EXPECT_THAT(project.check(), HasSubstr("env.B is not set"));
  project.environment = "test";
  EXPECT_THAT(project.run(kMessage), ElementsAre("MSH|^~\\&\rPID|1|process-007^x\r"));
  project.environment = "tset";
  EXPECT_THAT(fault_of([&] { project.load(); }), HasSubstr("did you mean `test`?"));
}

TEST(Environment, ItsLinesAreNeverShown) {
  Project project;
  project.channel("");
  project.write("environments/test.yaml", "PASSWORD: swordfish #1\n");
  project.environment = "test";
  EXPECT_THAT(project.check(), AllOf(HasSubstr("environments/test.yaml:1:21: error"), Not(HasSubstr("swordfish"))));
}

TEST(Secrets, ComeFromSystemdOrTheFolderAndAreNeverShown) {
  Project project;
  project.channel("steps:\n  - set:\n      PID-2: ${secret('key')}\n");
  EXPECT_THAT(project.check(), HasSubstr("cannot read secrets/key"));
  project.write("secrets/key", "swordfish\n");
  EXPECT_THAT(project.run(kMessage), ElementsAre("MSH|^~\\&\rPID|1|swordfish\r"));
  project.variables["CREDENTIALS_DIRECTORY"] = project.write("run/key", "marlin").parent_path();
  EXPECT_THAT(project.run(kMessage), ElementsAre("MSH|^~\\&\rPID|1|marlin\r"));

  for (const std::string option : {"time_zone", "charset", "start", "format", "enabled"}) {
    project.channel(option + ": ${secret('key')}\n");
    EXPECT_THAT(project.check(), AllOf(HasSubstr("error"), Not(HasSubstr("marlin")))) << option;
  }
  project.channel("name: ${secret('../key')}\n");
  EXPECT_THAT(project.check(), HasSubstr("plain file name"));
}

TEST(Version, FollowsAllThatAChannelReadsAndNothingElse) {
  Project project;
  project.channel("steps:\n  - use: shared\n");
  project.write("steps/shared.yaml", "- set: {PID-2: '${env.A}'}\n");
  project.variables["A"] = "1";
  const auto version = [&] { return project.load().channels.back().version; };
  const ConfigVersion first = version();

  project.write("channels/another.yaml", "source: {mllp: {listen: 'a:1'}}\n");
  project.variables["B"] = "2";
  EXPECT_EQ(version(), first);

  project.variables["A"] = "2";
  const ConfigVersion second = version();
  EXPECT_NE(second, first);
  project.write("steps/shared.yaml", "- set: {PID-3: '${env.A}'}\n");
  EXPECT_NE(version(), second);
}

TEST(SharedSteps, FaultsAreNamed) {
  const Project project;
  project.write("steps/loop.yaml", "- use: back\n");
  project.write("steps/back.yaml", "- use: loop\n");
  project.write("steps/keep.yaml", "parameters: [kind]\nsteps:\n  - filter: MSH-9.1 == param.kind\n");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"use: loop", "loop -> back -> loop"},
      {"use: kep", "did you mean `keep`?"},
      {"use: keep", "`kind` has no value"},
      {"use: {steps: keep, with: {kind: A, knd: B}}", "unknown parameter `knd`"},
      {"each: {of: OBX, steps: [{use: {steps: keep, with: {kind: A}}}]}",
       "steps/keep.yaml:3:5: error: `filter` acts on a whole message"},
  };
  for (const auto& [step, cause] : cases) {
    project.channel("steps:\n  - " + step + "\n");
    EXPECT_THAT(project.check(), HasSubstr(cause)) << step;
  }
}

}  // namespace
}  // namespace levity::test
