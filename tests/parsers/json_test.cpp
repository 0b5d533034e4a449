#include <gmock/gmock.h>

#include <random>

#include "tests/support/formats.hpp"

namespace levity::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kPatient =
    R"({"id":"7","ids":[{"type":"SS","value":"1"},{"type":"MR","value":"2"}],"Date of birth":"1980","w":78.90,"x":null})";

/// What an expression gives, as JSON.
std::string value_of(const std::string& expression, std::string_view message = kPatient) {
  return file_after("json", "- build:\n    json: |-\n      ${" + expression + "}", message);
}

TEST(Json, ReadsDocumentsLinesAndArraysHoweverTheBytesFall) {
  for (const std::string file : {"{\"a\":1}\n{\"a\":2}\n", "{\"a\":1}\r\n\r\n{\"a\":2}", R"({"a":1}{"a":2})",
                                 "{\n  \"a\": 1\n}\n{\n  \"a\": 2\n}\n", R"([{"a":1},{"a":2}])",
                                 "\xEF\xBB\xBF[\n{\"a\":1},\n{\"a\":2}\n]\n", "{\"a\":1}\n{\n\"a\":2}"}) {
    for (const std::size_t step : {1, 3, 100}) {
      EXPECT_THAT(read_as_json("json", file, step), ElementsAre(R"({"a":1})", R"({"a":2})")) << file;
    }
  }
}

TEST(Json, SplitsAnArrayOfObjectsUnlessToldOtherwise) {
  EXPECT_THAT(read_as_json("json", "[1, 2]"), ElementsAre("[1,2]"));
  EXPECT_THAT(read_as_json("json", "[]"), ElementsAre());
  EXPECT_THAT(read_as_json("{json: {split_arrays: always}}", R"([1, "]"])", 1), ElementsAre("1", R"("]")"));
  EXPECT_THAT(read_as_json("{json: {split_arrays: never}}", "[{}]"), ElementsAre("[{}]"));
}

TEST(Json, ABadLineFailsAlone) {
  EXPECT_THAT(read_as_json("json", "{\"a\":\"cut\n{\"a\":2}\n{\"a\":[3,\n{\"a\":4}\n{a:5}\n{\"a\":6}\n"),
              ElementsAre(StartsWith("1: not JSON"), R"({"a":2})", StartsWith("3: not JSON"), R"({"a":4})",
                          StartsWith("5: not JSON at line 1, column 2"), R"({"a":6})"));
}

TEST(Json, NamesWhatIsWrong) {
  EXPECT_THAT(read_as_json("json", "[{},\n{}"),
              ElementsAre("{}", "{}", HasSubstr("line 2: the array is never closed")));
  EXPECT_THAT(read_as_json("json", "[{} {}]"), ElementsAre("{}", HasSubstr("a comma is missing")));
  EXPECT_THAT(read_as_json("json", "{\n\"a\":1,\n}"),
              ElementsAre(HasSubstr("line 3, column 1 of the message: a comma")));
  EXPECT_THAT(read_as_json("json", "\"M\xFCller\""), ElementsAre(HasSubstr("`charset:`")));
  EXPECT_THAT(read_as_json("json", std::string(100'000, '[') + '1'), ElementsAre(HasSubstr("more than 500 deep")));
}

TEST(Json, NumbersKeepTheirDigits) {
  const std::string numbers = R"({"a":78.90,"b":12345678901234567890123,"c":1E+2,"d":-0.0,"e":1e9999})";
  EXPECT_EQ(value_of("$", numbers), numbers);
  EXPECT_EQ(value_of("$.b + 1", numbers), "12345678901234567890124");
  EXPECT_EQ(value_of("$.a * $.c", numbers), "7890.00");
  EXPECT_THAT(value_of("$.e + 1", numbers), HasSubstr("1000 digits"));
}

TEST(Json, TextThatLooksLikeANumberStaysText) {
  expect_files("json", R"({"a":"0E42"})",
               {{"- set: {$.b: 007, $.c: 0E42, $.d: '5', $.e: '${$.a}', $.f: NO}",
                 R"({"a":"0E42","b":"007","c":"0E42","d":"5","e":"0E42","f":"NO"})"},
                {"- set: {$.a: 5.10, $.b: true, $.c: null, $.d: '${number(\"07\")}'}",
                 R"({"a":5.10,"b":true,"c":null,"d":7})"}});
}

TEST(Json, PathsRead) {
  for (const Example& example : Examples{{"$.ids[1].value", R"("2")"},
                                         {"$.ids[-2].type", R"("SS")"},
                                         {"$.ids.value", R"("1")"},
                                         {"$.ids[*].value", R"(["1","2"])"},
                                         {R"($.ids[$.type == "MR"].value)", R"("2")"},
                                         {R"($.ids[* $.value != "" and ../$.id == "7"].type)", R"(["SS","MR"])"},
                                         {R"($["Date of birth"])", R"("1980")"},
                                         {"$.id[*]", R"(["7"])"},
                                         {"[$.x, $.nothing.here[3], $.ID]", R"([null,"",""])"},
                                         {"$.w > 78", "true"},
                                         {"count($.ids)", "2"}}) {
    EXPECT_EQ(value_of(example.given), example.expected) << example.given;
  }
  EXPECT_EQ(value_of("$.a", R"({"a":1,"\u0061":"\u00e9\n"})"), "\"\u00e9\\n\"");
  EXPECT_THAT(value_of("$.ids[?(@.type)]"), HasSubstr("`$` is the item"));
  EXPECT_THAT(value_of("PID-3"), HasSubstr("not HL7"));
}

TEST(Json, AnEditLeavesAllElseAsItWas) {
  expect_files("json", "{\n  \"b\": 1.0,\n  \"a\": [ \"\\u00e9\" ]\n}\n",
               {{"- set: {$.b: x}", "{\n  \"b\": \"x\",\n  \"a\": [ \"\\u00e9\" ]\n}\n"},
                {"- set: {$.c.d: x}", "{\n  \"b\": 1.0,\n  \"a\": [ \"\\u00e9\" ],\n  \"c\": {\"d\":\"x\"}\n}\n"},
                {"- delete: $.a", "{\n  \"b\": 1.0\n}\n"}});
}

TEST(Json, StepsChangeIt) {
  expect_files("json", R"({"id":"7","r":[{"c":"K"},{"c":"NA"}]})",
               {{"- set: {'$.r[*].c': X}", R"({"id":"7","r":[{"c":"X"},{"c":"X"}]})"},
                {"- set: {'$.r[2].c': X, '$.s[*].c': X}", R"({"id":"7","r":[{"c":"K"},{"c":"NA"},{"c":"X"}]})"},
                {"- set: {'$.r[3].c': X}", "fault: the items before it are missing"},
                {"- set: {$.id.x: X}", "fault: a single value stands where it needs an object"},
                {"- set: {$.r: {n: '${count($.r)}'}}", R"({"id":"7","r":{"n":2}})"},
                {"- set: {$: '${$.r[1]}'}", R"({"c":"NA"})"},
                {"- delete: '$.r[* $.c == \"K\"]'", R"({"id":"7","r":[{"c":"NA"}]})"},
                {"- delete: $.r.c", R"({"id":"7","r":[{},{}]})"},
                {"- delete: $", "fault: use `filter`"},
                {"- map: {field: '$.r[*].c', values: {K: 1, NA: '2'}}", R"({"id":"7","r":[{"c":1},{"c":"2"}]})"},
                {"- map: {field: $.sex, values: {}, default: U}\n- delete: $.r", R"({"id":"7","sex":"U"})"},
                {"- each: {of: $.r, steps: [set: {$.c: '${/$.id}-${position()}'}]}",
                 R"({"id":"7","r":[{"c":"7-1"},{"c":"7-2"}]})"},
                {"- each: {of: $.r, steps: [{delete: $, when: $.c == 'K'}]}", R"({"id":"7","r":[{"c":"NA"}]})"},
                {"- renumber: $.r.n", R"({"id":"7","r":[{"c":"K","n":1},{"c":"NA","n":2}]})"},
                {"- insert: {value: {c: X}, before: '$.r[1]'}", R"({"id":"7","r":[{"c":"K"},{"c":"X"},{"c":"NA"}]})"},
                {"- insert: {move: '$.r[0]', after: '$.r[-1]'}", R"({"id":"7","r":[{"c":"NA"},{"c":"K"}]})"},
                {"- insert: {move: $.r.c, into: $.codes}", R"({"id":"7","r":[{},{}],"codes":["K","NA"]})"},
                {"- insert: {move: $.r, before: '$.z[*]'}", R"({"id":"7","r":[{"c":"K"},{"c":"NA"}]})"},
                {"- insert: {move: $.r, into: '$.r[$.c == 1].l'}", "fault: the message has no"},
                {"- insert: {move: $.r, into: '$.r[0].l'}", "fault: inside what is to be moved"},
                {"- insert: {value: x, into: $.id}", "fault: $.id is not an array"}});
}

TEST(Json, APartIsItsItemAndCanReadWhatWasAroundIt) {
  expect_files("json", R"({"id":"7","o":[{"n":"A","r":[{"v":1},{"v":2}]},{"n":"B","r":[{"v":3}]}]})",
               {{"- split: $.o.r", R"({"v":1} + {"v":2} + {"v":3})"},
                {"- split: $.o.r\n- set: {$.v: '${/$.id}${../$.n}${/$.o.n}${$.v}'}",
                 R"({"v":"7AA1"} + {"v":"7AA2"} + {"v":"7BB3"})"},
                {"- split: $.o\n- split: $.r\n- build: {text: '${../../$.id}${../$.n}'}", "7A + 7A + 7B"},
                {"- split: $.none", ""}});
}

TEST(Json, KeepsItsCharacterSet) {
  EXPECT_EQ(file_after("json\ncharset: 8859/1", "- set: {$.b: '${upper($.a)}'}", "{\"a\":\"\xE9\"}"),
            "{\"a\":\"\xE9\",\"b\":\"\xC9\"}");
}

TEST(Json, GarbledFilesReadTheSameHoweverTheBytesFall) {
  std::mt19937 dice(3);
  const Lines pieces{"{",          "}", "[", "]", ",", ":", "\"", "\\", "\n", " ", "1", "null", R"({"a":[1,"}"]})",
                     "{\"b\":2}\n"};
  std::size_t read = 0;
  for (int round = 0; round < 150; ++round) {
    std::string file;
    for (auto count = dice() % 12; count > 0; --count) {
      file += pieces[dice() % 3 == 0 ? dice() % pieces.size() : pieces.size() - 1 - dice() % 2];
    }
    const Lines whole = read_as_json("json", file);
    EXPECT_EQ(read_as_json("json", file, 1 + dice() % 4), whole) << file;
    read += whole.size();
  }
  EXPECT_GT(read, 300);
}

}  // namespace
}  // namespace levity::test
