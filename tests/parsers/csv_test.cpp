#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "engine/support/json.hpp"
#include "tests/support/formats.hpp"

namespace levity::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kFirst = R"({"mrn":"007","name":"Müller","due":"1.50"})";
constexpr const char* kSecond = R"({"mrn":"008","name":"Ng","due":"0E42"})";

std::string utf16(std::u16string_view text) { return {reinterpret_cast<const char*>(text.begin()), 2 * text.size()}; }

TEST(Csv, FilesAsPeopleSaveThemReadLikeTheCleanOne) {
  for (const std::string& file : Lines{
           "mrn,name,due\n007,Müller,1.50\n008,Ng,0E42\n",
           "mrn;name;due\r\n007;Müller;1.50\r\n008;Ng;0E42",
           "mrn\tname\tdue\r007\tMüller\t1.50\r008\tNg\t0E42\r",
           "mrn|name|due\n007|Müller|1.50\n008|Ng|0E42\n",
           "\xEF\xBB\xBF\"mrn\",\"name\",\"due\"\n\"007\",\"Müller\",\"1.50\"\n\"008\",\"Ng\",\"0E42\"\n",
           utf16(u"\uFEFFmrn\tname\tdue\r\n007\tMüller\t1.50\r\n008\tNg\t0E42\r\n"),
           "Open invoices\nmrn,name,due\n007,Müller,1.50\n008,Ng,0E42\n",
           "Open invoices,,\nMade by,Billing,\n,,\nmrn,name,due\n007,Müller,1.50\n008,Ng,0E42\n",
           "Invoices, January\n\nmrn;name;due\n007;Müller;1.50\n008;Ng;0E42\n",
           "sep=;\nmrn;name;due\n007;Müller;1.50\n008;Ng;0E42\n",
           "\nmrn,name,due\n\n007,Müller,1.50\n,,\n008,Ng,0E42\n\n\n",
           "mrn, name, due\n007, \"Müller\", 1.50\n008, Ng, 0E42\n",
           "mrn,name,due\n007,Müller,1.50,\n008,Ng,0E42,\n",
           "mrn,name,due,\n007,Müller,1.50\n008,Ng,0E42\n",
           ",mrn,name,,due,,\n,007,Müller,,1.50,,\n,008,Ng,,0E42,,\n",
           "mrn,name,due\n007,Müller,1.50\n\"mrn\",name,due\n008,Ng,0E42\n",
           "mrn,name,due\n---,----,---\n007,Müller,1.50\n008,Ng,0E42\n\x1A",
       }) {
    for (const std::size_t step : {1, 1000}) {
      EXPECT_THAT(read_as_json("csv", file, step), ElementsAre(kFirst, kSecond)) << file;
    }
  }
}

TEST(Csv, TheHeaderIsReadLikeAnyRow) {
  EXPECT_THAT(read_as_json("csv", "\"a,\"\"b\"\"\",\"c\nd\"\n\"1\r\n2\",x\n"),
              ElementsAre(R"({"a,\"b\"":"1\r\n2","c\nd":"x"})"));
  EXPECT_THAT(read_as_json("csv", "Last, first;due\nNg, Jo;1,5\n"),
              ElementsAre(R"({"Last, first":"Ng, Jo","due":"1,5"})"));
  EXPECT_THAT(read_as_json("csv", "item,2026,2027\nx,1,2\n"), ElementsAre(R"({"item":"x","2026":"1","2027":"2"})"));
  EXPECT_THAT(read_as_json("csv", "name\nJo\n\"Ng, Al\"\nname\n"),
              ElementsAre(R"({"name":"Jo"})", R"({"name":"Ng, Al"})", R"({"name":"name"})"));
}

TEST(Csv, AStrayQuoteIsText) {
  EXPECT_THAT(read_as_json("csv", "a,b\n5\" nail,\"Big\" Joe\n"), ElementsAre(R"({"a":"5\" nail","b":"\"Big\" Joe"})"));
}

TEST(Csv, ABadRowFailsAloneWithItsLine) {
  EXPECT_THAT(
      read_as_json("csv", "a,b\n\"1\n1\",x\n2\n3,x,\n\"4,x\n5,\"x\"\n6,\"x \\\"y\\\"\"\n7,\xFC\n8,x\n9,\"cut"),
      ElementsAre(R"({"a":"1\n1","b":"x"})", "4: the row has 1 cell, and the header has 2",
                  "5: the row has 3 cells, and the header has 2", "6: a quote is never closed", R"({"a":"5","b":"x"})",
                  "8: a quote inside quotes is not doubled", HasSubstr("9: the message is not valid UTF-8"),
                  R"({"a":"8","b":"x"})", "11: a quote is never closed"));
  EXPECT_THAT(read_as_json("csv", "a,b\nx,y\n" + std::string(100'000, ',') + "z"),
              ElementsAre(testing::_, HasSubstr("100000 cells")));
}

TEST(Csv, WhatIsAmbiguousNamesTheOptionThatSettlesIt) {
  struct Case {
    std::string file, cause, options, first;
  };
  for (const Case& each : std::vector<Case>{
           {"007,Jo\n008,Al\n", "`header: none`", "header: none, columns: [a, b]", R"({"a":"007","b":"Jo"})"},
           {"item,2027\nx,1\n", "`header: 1`", "header: 1", R"({"item":"x","2027":"1"})"},
           {"Dues, January\n\na,b\n1,x\n2,y\n", "the next row could be", "header: 3", R"({"a":"1","b":"x"})"},
           {"name\nNg, Jo\nLi, Al\n", "one column", "separator: tab", R"({"name":"Ng, Jo"})"},
           {"a,b,\nx,Jo,\ny,Al,\n\nz,Cy,urgent\nw,Di,\n", "could belong to the table", "header: 1",
            R"({"a":"x","b":"Jo"})"},
           {"a,\nA1,Jo\nA2,Al\n", "or an id", "header: 1, columns: [a, b]", R"({"a":"A1","b":"Jo"})"},
           {"Report,,Page one\na,b,c\nx,5,g\ny,6,g\n", "the next row", "header: 2", R"({"a":"x","b":"5","c":"g"})"},
           {"Site:,General\na,b\n1,Jo\n2,Al\n", "the next row", "header: 2", R"({"a":"1","b":"Jo"})"},
           {"Dues, January\na,b,c\nx,y,z\n", "another number of cells", "header: 2", R"({"a":"x","b":"y","c":"z"})"},
           {"a, b;K, mmol\nNg, Jo;5,4\n", "`separator`", "separator: ';'", R"({"a, b":"Ng, Jo","K, mmol":"5,4"})"},
           {"a,b\n,mg\nx,5\ny,<6\n", "`summary_rows`", "summary_rows: skip", R"({"a":"x","b":"5"})"},
           {"a,a\nx,y\n", "`columns`", "columns: [a, b]", R"({"a":"x","b":"y"})"},
           {"a,b,c;d\nx;y\nx;y\n", "`separator`", "separator: ';'", R"({"a,b,c":"x","d":"y"})"},
           {"a,b\n\"x,y\n", "never closed", "quotes: false", R"({"a":"\"x","b":"y"})"},
           {"a,b\nx,\xFC\n", "`charset:`", "charset: windows-1252", R"({"a":"x","b":"ü"})"},
           {"a,b\n,mg\nx,1\ny,2\n", "`summary_rows`", "summary_rows: skip", R"({"a":"x","b":"1"})"},
           {"a,b\nTotal,1\n,\n", "`summary_rows`", "summary_rows: keep", R"({"a":"Total","b":"1"})"}}) {
    EXPECT_THAT(read_as_json("csv", each.file).at(0), HasSubstr(each.cause)) << each.file;
    EXPECT_EQ(read_as_json("{csv: {" + each.options + "}}", each.file).at(0), each.first);
  }
  EXPECT_THAT(read_as_json("csv", "a,b\nTotal,1\nHDL,2\n", 1),
              ElementsAre(R"({"a":"Total","b":"1"})", R"({"a":"HDL","b":"2"})"));
}

TEST(Csv, AWordInTheFirstRowIsNoHeader) {
  EXPECT_EQ(read_as_json("csv", "a,b\nx,pending\ny,5\nz,6\n").at(0), R"({"a":"x","b":"pending"})");
}

TEST(Csv, WithoutAHeaderTheSeparatorMustBeNamed) {
  EXPECT_THAT(read_as_json("{csv: {header: none, columns: [a, b]}}", "1;5,4\n2;6\n"),
              ElementsAre(HasSubstr("`separator`")));
}

TEST(Csv, ColumnsThatMissTheValuesFail) {
  expect_files("json", R"({"a":"x","n":{"f":"y"}})",
               {{"- convert: {to: {csv: {columns: [f]}}}", "fault: none of the `columns`"},
                {"- convert: {to: {csv: {columns: [a, n]}}}", "fault: names an object"}});
}

TEST(Csv, AByteOrderMarkOutweighsTheChannelsCharacterSet) {
  EXPECT_THAT(read_as_json("csv\ncharset: windows-1252", "\xEF\xBB\xBFname,b\nü,x\n"),
              ElementsAre(R"({"name":"ü","b":"x"})"));
}

TEST(Csv, AnEditLeavesTheOtherCellsAsTheyWere) {
  expect_files("csv", "Patient ID;\"b\";c\r\n\"007\";=A1;x\r\n",
               {{"- filter: $.patient_id == '007'", "Patient ID;\"b\";c\r\n\"007\";=A1;x\r\n"},
                {"- set: {$.C: 'say \"hi\"'}", "Patient ID;\"b\";c\r\n\"007\";=A1;\"say \"\"hi\"\"\"\r\n"},
                {"- delete: $.c\n- set: {$.d: '${$.b}'}", "Patient ID;b;d\r\n\"007\";=A1;'=A1\r\n"},
                {"- convert: csv", "Patient ID,b,c\n007,'=A1,x\n"}});
}

TEST(Csv, FormulasStayText) {
  expect_files("json", R"({"=h":"=1+1","b":"@x","c":" +A1","d":"-2+3","e":-5,"f":"+1.5","g":"-","h":"a;=1"})",
               {{"- convert: csv", "'=h,b,c,d,e,f,g,h\n'=1+1,'@x,\"' +A1\",'-2+3,-5,+1.5,-,\"a;=1\"\n"},
                {"- convert: {to: {csv: {guard_formulas: false, columns: [b]}}}", "b\n@x\n"}});
}

TEST(Csv, IsWrittenAsTheOptionsSay) {
  expect_files("json", R"({"n":{"x":["é",null]},"a":"1,5"})",
               {{"- convert: csv", "n.x[0],n.x[1],a\né,,\"1,5\"\n"},
                {"- convert: {to: {csv: {separator: tab, line_end: crlf, byte_order_mark: true, columns: [a, z]}}}",
                 "\xEF\xBB\xBF"
                 "a\tz\r\n\"1,5\"\t\r\n"},
                {"- convert: {to: {csv: {header: none, columns: ['n.x[0]', a], charset: 8859/1}}}", "\xE9,\"1,5\"\n"},
                {"- convert: {to: {csv: {quotes: false}}}", "fault: holds the separator"}});
}

TEST(Csv, AnyValuesComeBackFromWhatIsWritten) {
  std::mt19937 dice(5);
  const Lines pieces{"a", "é", " ", ",", ";", "\t", "|", "\"", "\n", "\r", "\r\n", "'", "\\", "7"};
  for (int round = 0; round < 60; ++round) {
    TextPairs row{{"key", "k"}};
    for (auto columns = dice() % 4; columns > 0; --columns) {
      std::string& cell = row.emplace_back(fmt::format("c{}{}x", pieces[dice() % pieces.size()], columns), "").second;
      for (auto count = dice() % 5; count > 0; --count) {
        cell += pieces[dice() % pieces.size()];
      }
    }
    const std::string steps = fmt::format("- convert: {{to: {{csv: {{separator: '{}'}}}}}}", ",;|"[dice() % 3]);
    const std::string file = file_after("json", steps, to_json(row));
    EXPECT_THAT(read_as_json("csv", file, 1 + dice() % 9), ElementsAre(to_json(row))) << file;
  }
}

constexpr const char* kFixed =
    "{fixed: {skip: 1, columns: [{name: id, width: 4, align: zeros}, {width: 1}, {name: name, width: 5}, "
    "{name: due, width: 4, align: right}]}}";

TEST(Fixed, CountsCharactersAndFailsABadRowAlone) {
  EXPECT_THAT(
      read_as_json(kFixed, "HEADER\r\n0007*Müll  1.5\r\n\r\n0008 Ng\r\n00\r\n0009 Li    1\r\n0010 Li    1.50\r\n", 1),
      ElementsAre(R"({"id":"0007","name":"Müll","due":"1.5"})", R"({"id":"0008","name":"Ng","due":""})",
                  "5: the row ends before the end of `id`", "6: the row ends before the end of `due`",
                  HasSubstr("7: the row goes on after its last column")));
}

TEST(Fixed, IsWrittenPaddedAndNeverCut) {
  expect_files(kFixed, "HEADER\n0007* Jo   1.5\r\n",
               {{"- set: {$.id: -5, $.due: '2'}", "-005* Jo     2\r\n"},
                {"- set: {$.name: Müller}", "fault: `name` is 5 wide, and its value has 6 characters"},
                {"- set: {$.id: ''}", "    * Jo   1.5\r\n"},
                {"- set: {$.id: POS}", "fault: not a number"},
                {"- set: {$.other: x}", "fault: no column"}});
  EXPECT_EQ(file_after("json", fmt::format("- convert: {{to: {}}}", kFixed), R"({"NAME":"Jo","id":7,"x":1})"),
            "0007 Jo       \n");
}

}  // namespace
}  // namespace levity::test
