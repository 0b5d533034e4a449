// Properties that hold for generated messages. Each test has a fixed seed, so a failure repeats.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/join.hpp>
#include <map>
#include <random>

#include "channels/pipeline.hpp"
#include "engine/expression/parser.hpp"
#include "parsers/hl7/ack.hpp"
#include "parsers/hl7/batch.hpp"
#include "parsers/hl7/format.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/project.hpp"

namespace levity::test {
namespace {

using Texts = std::vector<std::string>;

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  const std::string& pick(const Texts& texts) { return texts[below(texts.size())]; }

  std::string string_of(const Texts& pieces, std::size_t most) {
    std::string text;
    for (std::size_t count = 1 + below(most); count > 0; --count) {
      text += pick(pieces);
    }
    return text;
  }

  std::string mutated(std::string text, const Texts& pieces) {
    for (std::size_t count = 1 + below(4); count > 0; --count) {
      const std::size_t at = below(text.size() + 1);
      const std::size_t length = below(4);
      text.replace(at, length, below(4) == 0 ? std::string(1, static_cast<char>(below(256))) : pick(pieces));
    }
    return text;
  }

 private:
  std::mt19937 engine_;
};

/// A message with the means to read and write it by paths.
class Subject {
 public:
  explicit Subject(const std::string& content) : message_{names_.formats[0]->parse(share(content), {})} {}

  Value read(const std::string& expression) { return compile_expression(expression, names_)({message_, run_}); }
  void write(const std::string& path, const std::string& text) {
    compile_path(path, names_)->write({message_, run_}, std::array{Piece{"", Value(text)}});
  }
  std::string bytes() const { return *message_.document->bytes(); }

  std::map<std::string, std::string> leaves() const {
    std::map<std::string, std::string> found;
    message_.document->leaves([&](const std::string& path, const Value& value) { found[path] = value.bytes(); });
    return found;
  }

 private:
  Names names_{
      {hl7::format()}, [](const std::string& name) { return name; }, [](const std::string& name) { return name; }};
  Received origin_;
  Zone zone_{std::chrono::minutes(0)};
  Run run_{origin_, zone_};
  Message message_;
};

std::string random_delimiters(Dice& dice) {
  std::string marks = R"(|^~\&#:;!@$.+*)";
  std::string chosen;
  for (std::size_t count = 5 + dice.below(2); count > 0; --count) {
    const std::size_t at = dice.below(marks.size());
    chosen += marks[at];
    marks.erase(at, 1);
  }
  return chosen;
}

TEST(Hl7Property, WhatIsWrittenReadsBackAndChangesNothingElse) {
  const std::vector<std::pair<std::string, Texts>> charsets{{"", {"é", "😀"}},
                                                            {"8859/1", {"é", "ÿ"}},
                                                            {"ISO IR87", {"日", "本"}},
                                                            {"Shift_JIS", {"ポ", "表", "タ"}},
                                                            {"BIG-5", {"四", "許"}}};
  Dice dice(1);
  for (std::size_t round = 0; round < 200; ++round) {
    const auto& [charset, letters] = charsets[round % charsets.size()];
    Texts pieces{"a", "F", "X0D", ".br", " ", "\r", "\n", "\x1C", "\"\"", "|", "^", "~", "\\", "&", "#", ":", "!", "."};
    pieces.insert(pieces.end(), letters.begin(), letters.end());
    const std::string marks = round % 3 == 0 ? "|^~\\&" : random_delimiters(dice);
    Subject subject(fmt::format("MSH{}{}{}\rZAA\rZBB\r", marks, std::string(16, marks[0]), charset));
    auto expected = subject.leaves();
    for (int write = 0; write < 20; ++write) {
      const std::string path = fmt::format("{}[1]-{}[{}].{}.{}", dice.pick({"ZAA", "ZBB"}), 1 + dice.below(3),
                                           1 + dice.below(4), 1 + dice.below(2), 1 + dice.below(2));
      expected[path] = dice.string_of(pieces, 5);
      subject.write(path, expected[path]);
      ASSERT_EQ(subject.read(path).text(), expected[path]) << subject.bytes();
    }
    ASSERT_EQ(Subject(subject.bytes()).leaves(), expected) << subject.bytes();
    subject.write("MSH-18", "UTF8");
    expected["MSH[1]-18[1].1.1"] = "UTF8";
    ASSERT_EQ(Subject(subject.bytes()).leaves(), expected) << subject.bytes();
  }
}

TEST(Hl7Property, AnEditLeavesEveryOtherByte) {
  const Texts pieces{"a", "|", "^", "~", "&", "\\", "\\X0d\\", "\\.br\\", "\"\"", " ", "\xFC", "é", "\na"};
  Dice dice(2);
  for (int round = 0; round < 500; ++round) {
    const std::string before = "MSH|^~\\&|A\rZAA|" + dice.string_of(pieces, 20) + "\rZBB|";
    const std::string after = "|" + dice.string_of(pieces, 20) + "\r";
    Subject subject(fmt::format("{}old{}", before, after));
    subject.write("ZBB-1", "newer");
    ASSERT_EQ(subject.bytes(), fmt::format("{}newer{}", before, after));
  }
}

TEST(Hl7Property, RepetitionsChangeAsAListDoes) {
  Dice dice(3);
  for (int round = 0; round < 20; ++round) {
    Texts model{"a", "b", "c"};
    std::string steps;
    for (int step = 0; step < 30; ++step) {
      const std::size_t at = dice.below(model.size());
      const std::string value = dice.string_of({"x", "y"}, 4);
      const auto place = model.begin() + static_cast<std::ptrdiff_t>(at);
      if (const std::size_t kind = dice.below(4); kind == 0 && model.size() > 1) {
        steps += fmt::format("- delete: ZAA-2[{}]\n", at + 1);
        model.erase(place);
      } else if (kind == 1) {
        steps += fmt::format("- insert: {{value: {}, before: 'ZAA-2[{}]'}}\n", value, at + 1);
        model.insert(place, value);
      } else {
        steps += fmt::format("- set: {{ZAA-1: {0}, 'ZAA-2[{1}]': {0}, ZAA-3: {0}}}\n", value, at + 1);
        *place = value;
      }
    }
    ASSERT_EQ(body_after(steps + "- set: {ZAA-1: 1, ZAA-3: 3}", "ZAA||a~b~c"),
              "ZAA|1|" + boost::join(model, "~") + "|3");
  }
}

class NoMemory final : public Memory {
 public:
  std::optional<std::string> recall(const std::string& /*key*/) override { return std::nullopt; }
  void remember(std::string /*key*/, std::string /*value*/, Time /*until*/) override {}
};

constexpr const char* kBusyChannel = R"(steps:
- each:
    of: OBX
    with: [NTE, ZDS]
    steps:
      - set: {NTE-3: '${OBR-4}', ZDS-1: '${PID-3[*]}'}
      - each: {of: OBX-5, steps: [{insert: {value: n, before: OBX-5}}, {delete: OBX-5}]}
      - {delete: OBX, when: OBX-1 == '2'}
- insert: {move: 'OBR[-1]', before: 'OBR[1]'}
- renumber: [OBX, NTE]
- split: OBX
- set: {MSH-18: UTF-8}
- build: {hl7: '${/}'}
)";

void use_in_every_way(const ChannelDefinition& channel, std::string_view content) {
  const Received origin{1, {}, {}, share(std::string(content))};
  hl7::Fields fields(hl7::Segments(origin.content), {});
  fault_of(
      [&] { hl7::write_ack(fields, {"AR", "1", Time(), std::vector<Finding>{{"PID-5", Finding::kType, "a|b"}}}); });
  fault_of([&] { hl7::read_ack(fields); });
  channel.format->parse(origin.content, {})->warnings();
  Subject(*origin.content).leaves();
  NoMemory memory;
  for (const Message& output : Pipeline(channel, origin, 0).run_channel(memory).messages) {
    output.document->bytes();
  }
}

TEST(Hl7Property, AGarbledMessageGivesOnlyFaults) {
  const Project project;
  project.channel(kBusyChannel);
  const Configuration configuration = project.load();
  const ChannelDefinition& channel = configuration.channels.front();
  const Texts pieces{"",       "|",      "~",      "\\",      "\r",     "\n",     "\rPID|", "\rORC|",  "\rOBR|",
                     "\rSPM|", "\rFT1|", "\rBTS|", "\nMSH|^", "\x1B$B", "\\X8\\", "\x83",   "\\XFF\\", "\rMSA|AA"};
  Dice dice(4);
  int passed = 0;
  for (int round = 0; round < 3000; ++round) {
    const std::string content =
        dice.mutated("MSH|^~\\&||||||||||||||||" + dice.pick({"", "8859/1", "ISO IR87", "Shift_JIS"}) +
                         "\rPID|||1~2\rORC\rOBR|1|||a^b\rOBX|1||||x~y\rNTE|1\rOBX|2\rOBR|2\rOBX|1\rZDS\r",
                     pieces);
    ASSERT_NO_THROW(passed += static_cast<int>(fault_of([&] {
                                                 hl7::salvage_header(content);
                                                 hl7::split_batch(content, [&](const Record& one) {
                                                   use_in_every_way(channel, one.content);
                                                 });
                                               }) == "no fault"))
        << content;
  }
  EXPECT_GT(passed, 500);
}

TEST(ExpressionProperty, AGarbledExpressionGivesOnlyFaults) {
  const Texts seeds{"any(number(OBX[* OBX-1 != '3']-2[*]) * 2 > -1.5) and not PID-3.1 in ['a', \"b\\n\"]",
                    "substring(pad_left(join(sorted(OBX[*]-1), ','), 9, 'é'), -3, 2)",
                    "format_time(add_time(time('01/02/2027 3', '%m/%d/%Y %H'), 13, 'months'), '%F %T%z')",
                    "round(sum(each(if(OBX[*]-1, 1, 2) / 3)), 2) % 7",
                    "replace_regex(from_base64(base64(MSH-9)), '(O)R', '\\1')",
                    "time_between(in_zone('2027-01-02T03:04:05.5Z', '+0530'), truncate_time(MSH-7, 'day'), 'years')"};
  const Texts pieces{"", "(", ")", "[", "]", ",", "-", "'", "%", "9", "999999999999", "0", "null", "/", "*", "."};
  Subject subject(message_of("PID|||a OBX|1|5~6 OBX|2|7"));
  Dice dice(5);
  for (const std::string& seed : seeds) {
    EXPECT_EQ(fault_of([&] { subject.read(seed); }), "no fault");
    for (int round = 0; round < 1000; ++round) {
      const std::string expression = dice.mutated(seed, pieces);
      ASSERT_NO_THROW(fault_of([&] { subject.read(expression).json(); })) << expression;
    }
  }
}

}  // namespace
}  // namespace levity::test
