#include <gmock/gmock.h>

#include "tests/support/examples.hpp"
#include "tests/support/project.hpp"

namespace levity::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

/// What a table makes of the repetitions of OBX-1, or else the fault.
std::string mapped(const std::string& table, const std::string& codes, const std::string& options = "") {
  const Project project;
  project.write("codes.csv", table);
  project.channel("steps:\n- map: {field: 'OBX-1[*]', table: codes.csv, from: local_code, to: loinc" + options + "}");
  std::string output;
  const std::string fault = fault_of([&] { output = project.run(message_of("OBX|" + codes)).at(0); });
  const std::size_t start = output.find("OBX|") + 4;
  return output.empty() ? fault : output.substr(start, output.size() - start - 1);
}

TEST(Map, ReplacesListedValues) {
  expect_bodies(
      R"(PID|M|007|""||X^y|M~F)",
      {
          {"- map: {field: PID-1, values: {M: male^m}}", R"(PID|male^m|007|""||X^y|M~F)"},
          {"- map: {field: PID-2, values: {7: a, 007: '${PID-1}'}}", R"(PID|M|M|""||X^y|M~F)"},
          {"- map: {field: PID-5.1, values: {X: NO}}", R"(PID|M|007|""||NO^y|M~F)"},
          {"- map: {field: 'PID-6[*]', values: {M: F, F: M}}", R"(PID|M|007|""||X^y|F~M)"},
          {"- map: {field: PID-1, into: PID-4, values: {M: male}}", R"(PID|M|007|""|male|X^y|M~F)"},
          {"- map: {field: PID-5, into: PID-4, values: {M: male}, keep: true}", R"(PID|M|007|""|X^y|X^y|M~F)"},
      });
}

TEST(Map, TellsUnlistedEmptyAndNullApart) {
  expect_bodies(R"(PID|X~~""~M)",
                {
                    {"- map: {field: 'PID-1[*]', values: {M: m}, default: u}", R"(PID|u~u~""~m)"},
                    {"- map: {field: 'PID-1[*]', values: {M: m}, keep: true}", R"(PID|X~~""~m)"},
                    {"- map: {field: 'PID-1[*]', values: {M: m, X: ''}}", R"(PID|~~""~m)"},
                    {R"(- map: {field: 'PID-1[*]', values: {'""': n, '': e}, keep: true})", "PID|X~e~n~M"},
                });
}

TEST(Map, RefusesWhatWouldLoseAValue) {
  expect_step_faults(
      "PID|A~B",
      {
          {"- map: {field: PID-1, values: {a: x}}", "PID-1 has a value that is not listed"},
          {"- map: {field: 'PID-1[*]', values: {A: x~y, B: z}, keep: true}", "several repetitions cannot replace one"},
          {"- map: {field: PID-1, values: {A: x}, default: y, keep: true}", "not both"},
          {"- map: {field: PID-1, values: {A: x}, default: a|b}", "would start another field"},
          {"- map: {field: PID-1, values: {A: x}, to: PID-2}", "use `into`"},
          {"- map: {field: 'PID-1[*]', into: PID-2, values: {A: x}}", "put this step inside `each`"},
      });
}

TEST(MapTable, IsReadAsPeopleAndSpreadsheetsSaveIt) {
  for (const std::string& table : std::vector<std::string>{
           "local_code,loinc\nNA,2951-2\n007,1\n", "local_code,loinc\rNA,2951-2\r007,1",
           "\xEF\xBB\xBF\"local_code\",\"loinc\"\r\n\"NA\",\"2951-2\"\r\n\"007\",\"1\"\r\n",
           "sep=;\nLocal Code;Name;LOINC\nNA;Sodium, serum;2951-2\n007;;1\n",
           "loinc\tnote\tlocal-code\n2951-2\t\tNA\n1\t5\" tube\t007\n", "local_code|loinc\nNA|2951-2\n007|1\n",
           "Codes, 2027\n\nlocal_code,loinc,,\n,,,\n NA , 2951-2 ,,\n\n007,1\nNA,2951-2\nTotal\n",
           "local_code,note,loinc\nNA,\"two\nlines, \"\"quoted\"\"\",2951-2\n007,,1\n",
           "local_code,loinc\nNA\u00A0,\u00A02951-2\n007,1\n"}) {
    EXPECT_EQ(mapped(table, "NA~007"), "2951-2~1") << table;
  }
  std::string wide = "\xFF\xFE";
  for (const char c : "local_code\tloinc\r\nNA\t1\r\n"s) {
    wide += {c, '\0'};
  }
  EXPECT_EQ(mapped(wide, "NA"), "1");
}

TEST(MapTable, CellsAreTextUnlessStructured) {
  EXPECT_EQ(mapped("local_code,loinc\nA,x^${y}\n", "A"), R"(x\S\${y})");
  EXPECT_EQ(mapped("local_code,loinc\nA,x^${y}\n", "A", ", structured: true"), "x^${y}");
  EXPECT_THAT(mapped("local_code,loinc\nA,x\nB,x|y\n", "A", ", structured: true"), HasSubstr("codes.csv: line 3"));
}

TEST(MapTable, ARowThatIsNotFilledInErasesNothing) {
  EXPECT_EQ(mapped("local_code,loinc\nA,\nB,2\n", "A~B", ", keep: true"), "A~2");
  EXPECT_THAT(mapped("local_code,loinc\nA,\nB,2\n", "A"), HasSubstr("not listed"));
}

TEST(MapTable, OneThatCannotBeTrustedIsRefusedWithItsLine) {
  for (const Example& example :
       Examples{{"local_code,loinc\nA,1\n\nA,2\n", "lines 2 and 4 map \"A\" to different values"},
                {"local_code,loinc\nA,1,5\n", "line 2 has more cells than the header"},
                {"local_code,loinc\nA,1\nB,\"2\nC,3\n", "line 3: a quote is never closed"},
                {"local_code,loinc,note\nA,1,\"big\nB,2,\"small\"\n", "line 2: a quote is never closed"},
                {"local_code,loinc,LOINC\nA,1,2\n", "the column `loinc` exactly once"},
                {"code,loinc\nA,1\n", "no row names the columns `local_code` and `loinc`"},
                {"", "no row names the columns"},
                {"local_code,loinc\nA,\xB5g\n", "not UTF-8"}}) {
    EXPECT_THAT(mapped(example.given, "A"), HasSubstr(example.expected));
  }
}

}  // namespace
}  // namespace levity::test
