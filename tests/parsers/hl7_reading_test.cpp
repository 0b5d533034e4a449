#include <gmock/gmock.h>

#include "parsers/hl7/batch.hpp"
#include "parsers/hl7/format.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/project.hpp"

namespace levity::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

std::unique_ptr<Document> parse(const std::string& message) { return hl7::format()->parse(share(message), {}); }
std::string passed_through(const std::string& message) { return *parse(message)->bytes(); }

struct Batch {
  std::vector<std::string> messages;
  std::vector<std::size_t> lines;
  std::vector<TextPairs> meta;
  std::vector<std::string> warnings;
};

Batch split(std::string_view content) {
  Batch batch;
  batch.warnings = hl7::split_batch(content, [&](const Record& record) {
    batch.messages.emplace_back(record.content);
    batch.lines.push_back(record.line);
    batch.meta.push_back(record.meta);
  });
  return batch;
}

TEST(Hl7Segments, EndInCrLfOrBothAndGoOutWithCr) {
  for (const char* message : {"MSH|^~\\&|A\rPID|1\rOBX|2\r", "MSH|^~\\&|A\nPID|1\nOBX|2\n",
                              "MSH|^~\\&|A\r\nPID|1\r\nOBX|2\r\n", "MSH|^~\\&|A\r\nPID|1\nOBX|2\r"}) {
    expect_values({{"[MSH-3, PID-1, OBX-1]", R"(["A","1","2"])"}}, message);
    EXPECT_EQ(passed_through(message), "MSH|^~\\&|A\rPID|1\rOBX|2\r");
  }
}

TEST(Hl7Segments, ALineFeedIsDataWhereTheHeaderEndsInCr) {
  const std::string message = "MSH|^~\\&|A\rOBX|1|one\n\ntwo|F\rNTE|1|x\nPID|y\r";
  expect_values({{"OBX-2", "one\n\ntwo"}, {"OBX-3", "F"}, {"NTE-2", "x\nPID"}, {"exists(PID)", "false"}}, message);
  EXPECT_EQ(passed_through(message), message);
  EXPECT_THAT(parse(message)->warnings(), ElementsAre(HasSubstr("line feeds are data")));
  expect_values({{"OBX-2", "one\ntwo"}}, "MSH|^~\\&|A\r\nOBX|1|one\ntwo\r\n");
}

TEST(Hl7Segments, ALineFeedEndsTheMessageOrComesBeforeTheNext) {
  expect_values({{"OBX-1", "last"}}, "MSH|^~\\&|A\rOBX|last\n");
  EXPECT_THAT(split("MSH|^~\\&|A\rOBX|a\nb\nMSH|^~\\&|B\rOBX|c\n").messages,
              ElementsAre("MSH|^~\\&|A\rOBX|a\nb\n", "MSH|^~\\&|B\rOBX|c\n"));
}

TEST(Hl7Segments, ALineOfAReportIsNotTakenForAHeaderOrTrailer) {
  for (const std::string line : {"FTS: low risk", "BTS-2 units", "BHS++", "MSH(+)", "MSH-6 retained", "BHS", "FTS"}) {
    const std::string message = "MSH|^~\\&|A\rOBX|1|Findings\n" + line + "||F\rNTE|1\r";
    EXPECT_THAT(split(message).messages, ElementsAre(message));
    expect_values({{"OBX-2", "Findings\n" + line}, {"OBX-4", "F"}}, message);
  }
  EXPECT_EQ(split("MSH|^~\\&|A\nOBX|1|Findings\nFTS: low risk\nNTE|1\n").messages.size(), 1);
}

TEST(Hl7Segments, BlankOnesAreIgnored) {
  const std::string message = "MSH|^~\\&|A\r\n\r\n  \r\nPID|1\r\n\r\n";
  EXPECT_EQ(passed_through(message), "MSH|^~\\&|A\rPID|1\r");
  EXPECT_THAT(parse(message)->warnings(), IsEmpty());
}

TEST(Hl7Segments, AByteOrderMarkIsSkipped) {
  const std::string mark = "\xEF\xBB\xBF";
  EXPECT_EQ(passed_through(mark + "MSH|^~\\&|A\r"), "MSH|^~\\&|A\r");
  EXPECT_THAT(split(mark + "FHS|^~\\&\rMSH|^~\\&|A\r" + mark + "MSH|^~\\&|B\r").messages,
              ElementsAre("MSH|^~\\&|A\r", "MSH|^~\\&|B\r"));
}

TEST(Hl7Segments, UnexpectedOnesHideNothing) {
  expect_values({{"[ZZ1-1, PID-3, EVN-1, PV1-2]", R"(["z","7","A01","I"])"}},
                message_of("ZZ1|z OBX|1 PID|||7 stray EVN|A01 pv1||I"));
}

TEST(Hl7Segments, OdditiesAreWarnedOf) {
  EXPECT_THAT(parse(message_of("PID|1 continued"))->warnings(), ElementsAre(HasSubstr("not a segment")));
  EXPECT_THAT(parse(message_of("PID|1MSH|^~\\&|B PID|2"))->warnings(), ElementsAre(HasSubstr("another MSH")));
}

TEST(Hl7Segments, AnUnchangedMessageSharesItsBytes) {
  const Bytes content = share(message_of("OBX|1|ED|||" + std::string(kMiB, 'Q')));
  const auto document = hl7::format()->parse(content, {});
  document->leaves([](const std::string&, const Value&) {});
  EXPECT_EQ(document->copy()->bytes(), content);
  EXPECT_LT(document->footprint(), 8 * kKiB);
}

TEST(Hl7Segments, UntouchedBytesSurviveAnEdit) {
  const std::string body = R"(PID|1||a^^&~|||| OBX|1|x\.br\y\X0d\\H\\|""|| ZZZ)";
  EXPECT_EQ(body_after("- set: {MSH-3: X, PID-1: 1, OBX-1: 1}", body), body);
  EXPECT_EQ(message_after("- set: {MSH-3: B}", "MSH|^~\\&|A\rPID|1"), "MSH|^~\\&|B\rPID|1");
}

TEST(Hl7Delimiters, AreThoseThatTheHeaderDeclares) {
  const std::string message = "MSH#:;!@#A\rPID#a:b@c;d#|^~\\&#!F!!S!!R!!E!!T!\r";
  expect_values({{"MSH-1", "#"},
                 {"MSH-2", ":;!@"},
                 {"MSH-3", "A"},
                 {"PID-1", "a^b&c"},
                 {"PID-1.2.2", "c"},
                 {"PID-1[2]", "d"},
                 {"PID-2", "|^~\\&"},
                 {"PID-3", "#:;!@"}},
                message);
  EXPECT_EQ(message_after("- set:\n    PID-1: x^${PID-3}~${PID-2}", "MSH#:;!@#A\rPID##|^#!S!\r"),
            "MSH#:;!@#A\rPID#x:!S!;|^#|^#!S!\r");
}

TEST(Hl7Delimiters, AFifthIsAcceptedAndNeverSplits) {
  const std::string message = "MSH|^~\\&#|A||||||||P|2.3\rPID|a#b|c\\P\\\r";
  expect_values({{"MSH-2", "^~\\&#"}, {"MSH-3", "A"}, {"MSH-12", "2.3"}, {"PID-1.1", "a#b"}, {"PID-2", "c#"}}, message);
  EXPECT_EQ(message_after("- set: {MSH-3: 'a#b#'}", "MSH|^~\\&#|A\r"), "MSH|^~\\&#|a#b\\P\\\r");
}

TEST(Hl7Delimiters, OneThatIsNotDeclaredDoesNotExist) {
  const std::string message = "MSH|^~|A\rPID|B&Q\\T\\^x\r";
  expect_values({{"PID-1.1.1", "B&Q\\T\\"}, {"PID-1.1.2", ""}, {"PID-1.2", "x"}}, message);
  EXPECT_EQ(message_after("- set: {PID-1: R&D}", message), "MSH|^~|A\rPID|R&D\r");
  EXPECT_THAT(message_after("- set: {PID-1.1.2: x}", message), HasSubstr("does not declare the delimiter"));
  EXPECT_THAT(message_after("- set: {PID-1: '${\"a|b\"}'}", message), HasSubstr("no escape character"));
  EXPECT_THAT(message_after("- insert: {value: b, into: PID-1}", "MSH|^|A\rPID|a\r"), HasSubstr("does not declare"));
}

TEST(Hl7Delimiters, ALineEndIsWrittenInHexWhereThePointIsOne) {
  EXPECT_EQ(message_after(R"(- set: {MSH-3: "a\nb"})", "MSH|.~\\&|A\r"), "MSH|.~\\&|a\\X0A\\b\r");
}

TEST(Hl7Delimiters, ABadDeclarationIsRefusedWithItsCause) {
  for (const Example& example : Examples{{"PID|1", "does not start with MSH"},
                                         {"MSH", "not followed by a field separator"},
                                         {"MSH||A", "one to five"},
                                         {"MSH|^~\\&#$|A", "one to five"},
                                         {"MSH|^~\\\\&|A", "one character as two"},
                                         {"MSH|^a|A", "not ASCII punctuation"}}) {
    EXPECT_THAT(fault_of([&] { parse(example.given); }), HasSubstr(example.expected));
  }
}

TEST(Hl7Escapes, AreReadInOnePassAndMalformedOnesStay) {
  for (const Example& example : Examples{{R"(\F\\S\\R\\T\\E\)", R"(|^~&\)"},
                                         {R"(a\.br\b)", "a\nb"},
                                         {R"(\X0D\\X0A\)", "\r\n"},
                                         {R"(\X0d0a\)", "\r\n"},
                                         {R"(\XC3\\XA9\)", "é"},
                                         {R"(\E\F\E\)", R"(\F\)"},
                                         {R"(\H\high\N\)", R"(\H\high\N\)"},
                                         {R"(\X0D0\)", R"(\X0D0\)"},
                                         {R"(\XZZ\)", R"(\XZZ\)"},
                                         {R"(\XE9\)", R"(\XE9\)"},
                                         {R"(\P\)", R"(\P\)"},
                                         {R"(C:\temp\new)", R"(C:\temp\new)"},
                                         {R"(a\b\T\c)", R"(a\b&c)"},
                                         {R"(open\F)", R"(open\F)"},
                                         {R"(end\)", R"(end\)"}}) {
    expect_values({{"NTE-1", example.expected}, {"NTE-2", "next"}}, message_of("NTE|" + example.given + "|next"));
  }
}

TEST(Hl7Escapes, ACopiedFieldKeepsThem) {
  expect_bodies(R"(NTE|\H\a\N\\.br\b\T\c)",
                {{"- set:\n    NTE-2: ${NTE-1}", R"(NTE|\H\a\N\\.br\b\T\c|\H\a\N\\.br\b\T\c)"}});
  expect_values({{"NTE[1]", R"(NTE|a\.br\b)"}}, message_of(R"(NTE|a\.br\b)"));
}

TEST(Hl7Escapes, AValueCannotStartASegmentOrEndAFrame) {
  expect_bodies("NTE",
                {{"- set:\n    NTE-1: ${from_hex('0D0A0B1C7C5E7E5C26')}", R"(NTE|\X0D\\.br\\X0B\\X1C\\F\\S\\R\\E\\T\)"},
                 {R"(- set: {NTE-1: "a\rPID"})", R"(NTE|a\X0D\PID)"}});
}

TEST(Hl7Escapes, MarkupAndControlCharactersAreOrdinaryText) {
  const std::string message = "MSH|^~\\&|A\rNTE|<5\f\0>|x\r"s;
  expect_values({{"NTE-1", "<5\f\0>"s}}, message);
  EXPECT_EQ(message_after("- set: {NTE-2: y}", message), "MSH|^~\\&|A\rNTE|<5\f\0>|y\r"s);
}

TEST(Hl7Null, DiffersFromEmptyAndFromText) {
  const std::string body = R"(PID|""||a^""|\X2222\)";
  expect_values({{"[PID-1, PID-2, PID-3.2, PID-4]", R"([null,"",null,"\"\""])"},
                 {"[PID-1 == null, PID-2 == null, PID-1 == '', empty(PID-1)]", "[true,false,false,true]"},
                 {"[upper(PID-1), time(PID-1), number(PID-1)]", "[null,null,null]"}},
                message_of(body));
  expect_bodies(body, {{"- set:\n    PID-2: ${PID-1}^${text(PID-4)}", R"(PID|""|""^\X2222\|a^""|\X2222\)"}});
}

TEST(Hl7Paths, ReadByNumberFromEitherEndAndByMatch) {
  expect_values({{"PID-3", "1^^^A&x&ISO^PI"},
                 {"PID-3[2].1", "2"},
                 {"PID-3.4.3", "ISO"},
                 {"PID-3[-1].5", "MR"},
                 {"PID-3[*].1", R"(["1","2","3"])"},
                 {"PID-3[PID-3.5 == 'MR'].1", "2"},
                 {"PID-3[* PID-3.5 == 'MR'].1", R"(["2","3"])"},
                 {"OBX[2]-2", "b"},
                 {"OBX[-2]-2[2]", "c"},
                 {"OBX[*]-2[*]", R"(["a","b","c"])"},
                 {"OBX[*]-2", R"(["a","b",""])"},
                 {"OBX[* OBX-1 != '2']-1", R"(["1","3"])"},
                 {"OBX[OBX-2[OBX-2 == 'c']]-1", "2"},
                 {"[PID-99, PID-3[9], PID-3.9.9, OBX[9]-1, OBX[-9]-1, NK1-1, MSH-2.2]", R"(["","","","","","",""])"},
                 {"NK1[*]-1", "[]"},
                 {"OBX[3]", "OBX|3"}},
                message_of("PID|||1^^^A&x&ISO^PI~2^^^^MR~3^^^^MR OBX|1|a OBX|2|b~c OBX|3"));
}

TEST(Hl7Leaves, AreListedWithFullPaths) {
  TextPairs leaves;
  parse("MSH|^~\\&|A\rOBX||a~^b&\"\"\rOBX|\\T\\\r")->leaves([&](const std::string& path, const Value& value) {
    leaves.emplace_back(path, value.json());
  });
  EXPECT_THAT(leaves, ElementsAre(Pair("MSH[1]-1[1].1.1", R"("|")"), Pair("MSH[1]-2[1].1.1", R"("^~\\&")"),
                                  Pair("MSH[1]-3[1].1.1", R"("A")"), Pair("OBX[1]-2[1].1.1", R"("a")"),
                                  Pair("OBX[1]-2[2].2.1", R"("b")"), Pair("OBX[1]-2[2].2.2", "null"),
                                  Pair("OBX[2]-1[1].1.1", R"("&")")));
}

TEST(Hl7Batches, BareMessagesAreCutAtEachHeader) {
  const Batch batch = split("MSH|^~\\&|A\r\nPID|1\r\n\r\nMSH#^~\\&#B\nPID#2");
  EXPECT_THAT(batch.messages, ElementsAre("MSH|^~\\&|A\r\nPID|1\r\n", "MSH#^~\\&#B\nPID#2"));
  EXPECT_THAT(batch.lines, ElementsAre(1, 4));
  EXPECT_THAT(batch.meta, ElementsAre(IsEmpty(), IsEmpty()));
  EXPECT_THAT(batch.warnings, IsEmpty());
}

TEST(Hl7Batches, FrameBytesInAFileAreDropped) {
  EXPECT_THAT(split("\x0BMSH|^~\\&|A\r\x1C\r\x0BMSH|^~\\&|B\x1C\r").messages,
              ElementsAre("MSH|^~\\&|A\r", "MSH|^~\\&|B"));
}

TEST(Hl7Batches, AnEnvelopeTagsItsMessages) {
  const Batch batch = split(
      "FHS#^~\\&#########F1\rBHS#^~\\&#########B1\rMSH#^~\\&#A\nBTS#1\rBHS#^~\\&#\rMSH#^~\\&#B\rPID#1\nBTS#1\rFTS#2\r");
  EXPECT_THAT(batch.messages, ElementsAre("MSH#^~\\&#A\n", "MSH#^~\\&#B\rPID#1\n"));
  EXPECT_THAT(batch.meta, ElementsAre(ElementsAre(Pair("batch", "B1"), Pair("batch_header", HasSubstr("F1\rBHS"))),
                                      ElementsAre(Pair("batch", "F1"), testing::_)));
  EXPECT_THAT(batch.warnings, IsEmpty());
}

TEST(Hl7Batches, WhatDoesNotAddUpIsWarnedOf) {
  for (const Example& example :
       Examples{{"BHS|^~\\&\rMSH|^~\\&|A\rBTS|2\r", "line 3: BTS-1 counts 2 messages, but there are 1"},
                {"FHS|^~\\&\rBHS|^~\\&\rBTS|0\rFTS|2\r", "FTS-1 counts 2 batches, but there are 1"},
                {"BHS|^~\\&\rMSH|^~\\&|A\r", "BHS but no BTS"},
                {"BHS|^~\\&\rMSH|^~\\&|A\rBHS|^~\\&\rMSH|^~\\&|B\rBTS|1\r", "BHS but no BTS"},
                {"Export of today\rMSH|^~\\&|A\r", "line 1 is not part of any message"}}) {
    EXPECT_THAT(split(example.given).warnings, ElementsAre(HasSubstr(example.expected)));
  }
}

TEST(Hl7Batches, SegmentsOutsideAMessageAreRefused) {
  EXPECT_THAT(fault_of([] { split("BHS|^~\\&\rPID|1\r"); }), HasSubstr("line 2: a segment has no MSH before it"));
  EXPECT_THAT(fault_of([] { split("name,value\n"); }), HasSubstr("there is no MSH"));
  EXPECT_THAT(fault_of([] { split(""); }), HasSubstr("there is no MSH"));
}

}  // namespace
}  // namespace levity::test
