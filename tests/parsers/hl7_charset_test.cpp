#include <gmock/gmock.h>

#include "engine/support/charset.hpp"
#include "parsers/hl7/format.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/project.hpp"

namespace levity::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::string labelled(const std::string& charset, const std::string& fields, const std::string& sender = "A") {
  return "MSH|^~\\&|" + sender + "|||||||1|P|2.5||||||" + charset + "\rPID|" + fields + "\r";
}

std::string relabelled(const std::string& message, const std::string& charset) {
  return message_after("- set: {MSH-18: '" + charset + "'}", message);
}

/// The bytes of PID-1 as UTF-8, in a channel with these options.
std::string read_with(const std::string& options, const std::string& message) {
  const Project project;
  project.channel(options + "\nsteps:\n- build:\n    hl7: MSH|^~\\&|${PID-1}");
  return project.run(message).at(0).substr(9);
}

// 日本 in JIS X 0208 holds a bar and a backslash.
constexpr const char* kJapanInJis = "\x1B$BF|K\\\x1B(B";

TEST(Hl7Charset, IsKnownByItsHl7NameOrAnAlias) {
  struct Row {
    const char* name;
    const char* bytes;
    const char* text;
  };
  for (const Row& row : {Row{"UNICODE UTF-8", "é", "é"},
                         {"utf8", "é", "é"},
                         {"8859/1", "\xE9", "é"},
                         {"8859/2", "\xA3", "Ł"},
                         {"8859/5", "\xB6", "Ж"},
                         {"8859/7", "\xD9", "Ω"},
                         {"8859/15", "\xA4", "€"},
                         {"ISO-8859-9", "\xF0", "ğ"},
                         {"windows-1252", "\x80", "€"},
                         {"ISO IR87", kJapanInJis, "日本"},
                         {"~ISO IR87", kJapanInJis, "日本"},
                         {"ISO IR6~ISO IR87", kJapanInJis, "日本"},
                         {"KS X 1001", "\xB0\xA1", "가"},
                         {"GB 18030-2000", "\xD6\xD0", "中"},
                         {"Shift_JIS", "\x83\x7C\x95\x5C\x83\x5E", "ポ表タ"},
                         {"BIG-5", "\xA5\x7C\xB3\x5C", "四許"}}) {
    const std::string message = labelled(row.name, row.bytes + "^b|next"s);
    expect_values({{"PID-1.1", row.text}, {"PID-1.2", "b"}, {"PID-2", "next"}}, message);
    EXPECT_EQ(message_after("- set: {PID-2: "s + row.text + "}", message),
              labelled(row.name, row.bytes + "^b|"s + row.bytes));
    EXPECT_EQ(relabelled(message, "UNICODE UTF-8"), labelled("UNICODE UTF-8", row.text + "^b|next"s));
    EXPECT_EQ(relabelled(labelled("", row.text + "^b|next"s), row.name), message);
  }
}

TEST(Hl7Charset, IsFoundAlthoughACharacterInTheHeaderHoldsABar) {
  expect_values({{"MSH-3", "ポ"}, {"MSH-10", "1"}}, labelled("Shift_JIS", "", "\x83\x7C"));
  expect_values({{"MSH-3", "日本"}, {"MSH-10", "1"}}, labelled("~ISO IR87", "", kJapanInJis));
}

TEST(Hl7Charset, IsNotSoughtBeyondTheHeader) {
  expect_values({{"PID-1", "é"}}, "MSH|^~\\&|A|||||||1|P|2.5\rPID|é|||||8859/1\r");
  expect_values({{"MSH-18", "8859/1"}, {"PID-1", "é"}}, labelled("8859/1", "\xE9"));
}

TEST(Hl7Charset, AnUnknownNameIsWarnedOf) {
  const auto document = hl7::format()->parse(share(labelled("KLINGON", "a")), {});
  EXPECT_THAT(document->warnings(), ElementsAre(HasSubstr("unknown character set, \"KLINGON\"")));
}

TEST(Hl7Charset, TheChannelsOverrideComesFirstAndItsDefaultLast) {
  EXPECT_EQ(read_with("charset: 8859/15", labelled("8859/1", "\xA4")), "€\r");
  EXPECT_EQ(read_with("default_charset: 8859/15", labelled("8859/1", "\xA4")), "¤\r");
  EXPECT_EQ(read_with("default_charset: 8859/15", labelled("", "\xA4")), "€\r");
}

TEST(Hl7Charset, UndecodableBytesPassThroughAndFailOnlyWhenRead) {
  const std::string message = labelled("", "M\xFCller^Jo|7");
  EXPECT_EQ(message_after("- filter: PID-1.2 == 'Jo'\n- set: {PID-2: 8}", message), labelled("", "M\xFCller^Jo|8"));
  expect_faults({{"PID-1.1", "PID-1 is not valid UTF-8; name the sender's character set with `charset:`"}}, message);
  EXPECT_THAT(message_after("- set: {PID-2: é}", message), HasSubstr("`charset:`"));
}

TEST(Hl7Charset, UndecodableBytesGetNoFalseLabel) {
  EXPECT_THAT(relabelled(labelled("", "M\xFCller"), "UNICODE UTF-8"), HasSubstr("not valid UTF-8"));
  EXPECT_THAT(relabelled(labelled("", "a"), "KLINGON"), HasSubstr("unknown character set"));
}

TEST(Hl7Charset, ACharacterThatTheSetLacksIsNeverReplaced) {
  EXPECT_THAT(message_after("- set: {PID-1: Ł}", labelled("8859/1", "")), HasSubstr("lacks a character"));
  EXPECT_THAT(message_after("- set: {PID-1: é}", labelled("ASCII", "")), HasSubstr("no text beyond ASCII"));
  EXPECT_THAT(message_after("- set: {PID-1: e, MSH-18: ASCII, PID-2: é}", labelled("", "é")),
              HasSubstr("no text beyond ASCII"));
  EXPECT_THAT(relabelled(labelled("", "Ł"), "8859/1"), HasSubstr("PID has a character that the new MSH-18 lacks"));
  EXPECT_THAT(relabelled(labelled("", "é"), "ASCII"), HasSubstr("PID has a character that the new MSH-18 lacks"));
  EXPECT_EQ(Charset::named("8859/1").encode("a\u200Db"), std::nullopt);
  EXPECT_EQ(Charset::named("ISO IR87").encode("‾"), std::nullopt);
  EXPECT_EQ(Charset::named("Shift_JIS").encode("¥"), std::nullopt);
}

TEST(Hl7Charset, HexEscapesAreInTheMessagesSet) {
  expect_values({{"PID-1", "é\r"}}, labelled("8859/1", R"(\XE9\\X0D\)"));
  EXPECT_EQ(relabelled(labelled("8859/1", R"(\XE9\ \X0D\)"), "UTF-8"), labelled("UTF-8", R"(é \X0D\)"));
}

TEST(Hl7Charset, DelimitersStayDelimitersInJapaneseRoman) {
  const std::string message = labelled("~ISO IR87", "\x1B$BF|\x1B(J\\T\\a~b");
  expect_values({{"PID-1[*]", R"(["日&a","b"])"}}, message);
  EXPECT_EQ(relabelled(message, "UTF-8"), labelled("UTF-8", "日\\T\\a~b"));
}

TEST(Hl7Charset, TheWaveDashIsJisAndNotMicrosofts) {
  const Charset jis = Charset::named("ISO IR87");
  EXPECT_EQ(jis.decode("\x1B$B!A\x1B(B"), "\u301C");
  EXPECT_EQ(jis.encode("\u301C"), "\x1B$B!A\x1B(B");
  EXPECT_EQ(jis.encode("\uFF5E"), "\x1B$B!A\x1B(B");
}

TEST(Hl7Charset, WithoutItsLabelAMessageKeepsItsBytesAndTheirMeaning) {
  for (const std::string unlabel : {"- delete: MSH-18", "- delete: MSH-18[1]", "- set: {MSH-18: ''}"}) {
    EXPECT_EQ(message_after(unlabel + "\n- split: PID\n- set: {PID-2: '${upper(PID-1)}'}", labelled("8859/1", "\xE9")),
              labelled("", "\xE9|\xC9"));
  }
}

TEST(Charset, WideSetsAreRefusedByName) {
  EXPECT_THAT(fault_of([] { Charset::named("UNICODE UTF-16"); }), HasSubstr("frame bytes"));
  EXPECT_THAT(fault_of([] { Charset::named("ibm037"); }), HasSubstr("unknown character set"));
}

TEST(Charset, AByteOrderMarkDecidesAFilesEncoding) {
  EXPECT_EQ(apply_byte_order_mark("\xEF\xBB\xBFz"), "z");
  EXPECT_EQ(apply_byte_order_mark("\xFF\xFEM\0\xE9\0"s), "Mé");
  EXPECT_EQ(apply_byte_order_mark("\xFE\xFF\x80\x80\x80\x80\x80\x80\x80\x80"), "肀肀肀肀");
  EXPECT_THAT(fault_of([] { apply_byte_order_mark("\xFF\xFEM"); }), HasSubstr("byte order mark says UTF-16LE"));
}

}  // namespace
}  // namespace levity::test
