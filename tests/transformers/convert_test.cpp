#include <gmock/gmock.h>

#include <random>

#include "tests/support/formats.hpp"
#include "tests/support/project.hpp"

namespace levity::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kResult = "MSH|^~\\&|LAB\rPID|1||7||O\"Hara\\T\\Co^Jo|\"\"\rOBR|1\rOBX|1||K||4.10\rOBX|2||NA\r";

TEST(Convert, Hl7BecomesJsonThatNamesPartsByNumber) {
  EXPECT_THAT(
      read_as_json("hl7", "MSH|^~\\&|A\rPID|1||a^^b&c~d|\"\"|x\\S\\y|\\H\\z|\r"),
      ElementsAre(R"({"segments":[{"MSH":{"1":"|","2":"^~\\&","3":"A"}},{"PID":{"1":"1","3":[{"1":"a","3":)"
                  R"({"1":"b","2":"c"}},"d"],"4":null,"5":"x^y","6":{"text":"\\H\\z","hl7":"\\H\\z"},"7":""}}]})"));
}

TEST(Convert, APathOfAnEarlierFormatReadsTheMessageAsItLastStoodInIt) {
  EXPECT_THAT(run_steps(R"(
- split: OBX
- set: {PID-3: '8'}
- build: {json: {codes: [a]}}
- split: $.codes
- convert: {value: '<r>x</r>', from: xml}
- build: {text: '${PID-3} ${OBX-3} ${xpath("/r")}'})",
                        kResult),
              ElementsAre("8 K x", "8 NA x"));
  EXPECT_THAT(fault_of([] { run_steps("- convert: json\n- set: {PID-3: '8'}", kResult); }), HasSubstr("not HL7"));
}

TEST(Convert, ATimeWithNoOffsetKeepsTheZoneOfTheHl7ThatItCameIn) {
  EXPECT_THAT(
      run_steps(
          "- build: {json: {at: '${OBR-7}'}}\n- build: {text: '${iso_time(time(OBR-7))} ${iso_time(time($.at))}'}",
          "MSH|^~\\&|||||202701020800-0330\rOBR|1||||||202701020700\r"),
      ElementsAre(testing::MatchesRegex("(2027-01-02T07:00(:00)?-03:30 ?){2}")));
}

TEST(Convert, AnyHl7ComesBackFromJsonByteForByte) {
  std::mt19937 dice(7);
  const Lines pieces{"|",     "^",     "~",       "&",     "a",       " ",    "\"\"",
                     "\\F\\", "\\E\\", "\\.br\\", "\\H\\", "\\X41\\", "\xE9", "\rZZZ|"};
  for (int round = 0; round < 100; ++round) {
    std::string message = "MSH|^~\\&||||||||||||||||8859/1\rPID|";
    for (auto count = dice() % 20; count > 0; --count) {
      message += pieces[dice() % pieces.size()];
    }
    message += '\r';
    EXPECT_EQ(file_after("hl7", "- convert: json\n- convert: hl7", message), message);
  }
  const std::string custom = "MSH#@!?+#A@B|C\rPID\rnot a segment\r";
  EXPECT_EQ(file_after("hl7", "- convert: json\n- convert: hl7", custom), custom);
}

TEST(Convert, TextInJsonCannotAddToTheHl7) {
  expect_files("json", R"({"segments":[{"MSH":{}},{"NTE":{"1":"a|b\rPID","2":{"text":"new","hl7":"old|"}}}]})",
               {{"- convert: hl7", "MSH|^~\\&\rNTE|a\\F\\b\\X0D\\PID|new\r"}});
  expect_files("json", R"({"name":"Jo"})", {{"- convert: hl7", "fault: use the step `build`"}});
}

TEST(Convert, ReadsAFieldIntoAVariableOrIntoMessages) {
  expect_files(
      "json", R"({"reply":"{\"a\":[{\"b\":1.50}]}","rows":"x,y\nk,2\n"})",
      {{"- convert: {value: '${$.reply}', from: json, into: var.r}\n- build: {text: '${var.r.a[0].b}'}", "1.50"},
       {"- convert: {value: '${$.rows}', from: csv, into: var.r}\n- build: {json: '${var.r}'}",
        R"([{"x":"k","y":"2"}])"},
       {"- convert: {value: '${$.rows}k,3', from: csv, to: json}", R"({"x":"k","y":"2"} + {"x":"k","y":"3"})"},
       {"- delete: $.reply\n- convert: {to: csv, into: var.r}\n- build: {text: '${var.r}'}", "rows\n\"x,y\nk,2\n\"\n"},
       {"- convert: {value: '${$.rows}', from: json}", "fault: not JSON"},
       {"- convert: {value: x}", "fault: give `to`, `from` or `into`"},
       {"- convert: yaml", "fault: unknown format `yaml`"},
       {"- each: {of: $.a, steps: [convert: csv]}", "fault: cannot stand inside `each`"}});
}

TEST(Convert, WritesJsonAsItsOptionsSay) {
  expect_files(
      "json", R"({"a": [1, {}], "b": {"c": ""}, "d": null})",
      {{"- convert: {to: {json: {omit_empty: true}}}", R"({"a":[1],"d":null})"},
       {"- delete: $.b\n- convert: {to: {json: {indent: 1}}}", "{\n \"a\": [\n  1,\n  {}\n ],\n \"d\": null\n}"}});
}

TEST(Convert, TextAndBytes) {
  expect_files("{text: {lines: true}}", "one\r\n\r\ntwo",
               {{"- set: {$: '${upper($)}'}", "ONE\r\n + TWO"}, {"- convert: json", R"("one" + "two")"}});
  expect_files(
      "bytes", "\xFF\xFE\x01",
      {{"- filter: true", "\xFF\xFE\x01"},
       {"- build: {json: {data: '${base64(content())}'}}\n- build: {bytes: '${from_base64($.data)}'}", "\xFF\xFE\x01"},
       {"- convert: json", "fault: bytes have no parts"}});
}

TEST(Convert, AnHl7FileReadsTheSameHoweverItsBytesFall) {
  const std::string file = "FHS|^~\\&\nBHS|^~\\&\nMSH|^~\\&|A\rNTE|a\nMSH is low\r\vMSH|^~\\&|B\r\nBTS|2\r\nFTS|1\n";
  EXPECT_THAT(read_as_json("hl7", file), ElementsAre(HasSubstr("MSH is low"), HasSubstr("\"B\"}}]")));
  EXPECT_EQ(read_as_json("hl7", file, 1), read_as_json("hl7", file));
}

TEST(Build, JsonFromListsAndMaps) {
  expect_files(
      "hl7", kResult,
      {{"- build: {json: {name: '${PID-5.1}', gone: '${PID-6}', none: '${PID-7}', codes: '${OBX[*]-3}', on: true}}",
        R"({"name":"O\"Hara&Co","gone":null,"none":"","codes":["K","NA"],"on":true})"},
       {"- build: {json: [first, {$for: OBX, $if: exists(OBX-5), v: '${number(OBX-5)}', n: '${position()}'}]}",
        R"(["first",{"v":4.10,"n":1}])"},
       {"- build: {json: {a: {$for: OBX, $value: '${OBX-3}'}, b: {$if: exists(NK1), $value: x}, c: {$for: NK1}}}",
        R"({"a":["K","NA"],"c":[]})"},
       {"- build: {json: {$value: x, y: z}}", "fault: `$value` stands alone"},
       {"- build: {hl7: {a: b}}", "fault: expected text"}});
}

TEST(Build, JsonFromText) {
  expect_files("hl7", kResult,
               {{R"(- build: {json: '{"n": "Dr ${PID-5.1}", "r": [${for OBX}${OBX-3},${end}]}'})",
                 R"({"n": "Dr O\"Hara&Co", "r": ["K","NA"]})"},
                {"- build: {json: '[${for OBX}${number(OBX-1)}${end}]'}", "fault: put a comma after it"},
                {"- build: {json: {$fro: OBX}}", "fault: this is not `$for`"},
                {R"(- build: {json: '{"n": ${PID-5.1}'})", "fault: it ends too soon"}});
}

TEST(Build, CsvOfOneRowOrSeveral) {
  expect_files("hl7", kResult,
               {{"- build: {csv: {mrn: '${PID-3}', name: '${PID-5.1}'}}", "mrn,name\n7,\"O\"\"Hara&Co\"\n"},
                {"- build: {csv: [{$for: OBX, mrn: '${PID-3}', v: '${OBX-5}'}]}", "mrn,v\n7,4.10\n7,\n"},
                {"- build: {csv: [{$for: OBX, c: '${OBX-3}', v: x}]}\n- split: $", "c,v\nK,x\n + c,v\nNA,x\n"},
                {"- convert: csv", "fault: choose them with the step `build`"}});
}

TEST(Build, Hl7WithLoopsAndConditions) {
  expect_files("json", R"({"id":"a|b","o":[{"n":"X","r":[{"v":1},{"v":9},{}]},{"n":"Y","r":[]}]})",
               {{R"(- build:
    hl7: |
      MSH|^~\&|${$.id}
      ${for $.o}
      OBR|${position()}
        ${for $.r}
      OBX|${position()}|${../$.n}|${if empty($.v)}none${else if $.v > 5}high${else}${$.v}${end}
        ${else}
      NTE|${/$.id}
        ${end}
      ${end})",
                 "MSH|^~\\&|a\\F\\b\rOBR|1\rOBX|1|X|1\rOBX|2|X|high\rOBX|3|X|none\rOBR|2\rNTE|a\\F\\b\r"},
                {"- build: {text: '${for $.o}x'}", "fault: this block is never closed"},
                {"- build: {text: 'x${end}'}", "fault: is open here"},
                {"- build: {text: '${if(true, 1, 2)}${if (true)}3${end}'}", "13"}});
}

TEST(Build, ALoopOverAVariableFillsAnHl7Message) {
  expect_files("hl7", "MSH|^~\\&\rPID|1||7\r",
               {{R"(- convert: {value: '[{"a":"x^"},{"a":"y"}]', from: json, into: var.rows}
- each:
    of: var.rows[*]
    steps:
      - insert: ZAL|${PID-3}|${$.a})",
                 "MSH|^~\\&\rPID|1||7\rZAL|7|x\\S\\\rZAL|7|y\r"}});
}

}  // namespace
}  // namespace levity::test
