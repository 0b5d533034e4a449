#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "parsers/hl7/batch.hpp"
#include "tests/adapters/file_rig.hpp"

namespace levity::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::MatchesRegex;

/// The file that these messages make, or why the last is refused.
std::string batch_of(const std::string& format, const std::string& options, const std::vector<std::string>& messages) {
  FileRig rig(format, "path: out/all, batch: {count: " + std::to_string(messages.size()) + ", " + options + "}");
  return rig.send(messages).empty() ? rig.file() : rig.last_report.code + ": " + rig.last_report.cause;
}

void expect_reads_back(const std::string& file, const std::vector<std::string>& messages) {
  std::vector<std::string> found;
  EXPECT_THAT(hl7::split_batch(file, [&](const Record& record) { found.emplace_back(record.content); }), ElementsAre());
  EXPECT_EQ(found, messages);
}

TEST(Hl7Envelope, ByDefaultHasTheMessagesAddressesAndTheCounts) {
  const std::string message = "MSH|^~\\&|LAB^1|NORTH|BILL|SOUTH\rFT1|1\r";
  const std::string file = batch_of("hl7", "", {message, message});
  const std::string fields = R"(\|\^~\\&\|LAB\^1\|NORTH\|BILL\|SOUTH\|20270102120000-0500\|\|\|\|[0-9A-F]{16})";
  EXPECT_THAT(file, MatchesRegex("FHS" + fields + "\rBHS" + fields + "\rMSH.*\rBTS\\|2\rFTS\\|1\r"));
  expect_reads_back(file, {message, message});
}

TEST(Hl7Envelope, IsInTheMessagesDelimitersAndCharacterSet) {
  const std::string message = "MSH#$*!%#A!F!B###############8859/1\r";
  const std::string file = batch_of("hl7", R"(header: 'BHS|^~\&|${MSH-3}^Zoë|${"$|"}')", {message});
  EXPECT_EQ(file, "BHS#$*!%#A!F!B$Zo\xEB#!S!|\r" + message + "BTS#1\r");
  expect_reads_back(file, {message});
  expect_reads_back(batch_of("hl7", "", {message}), {message});
}

TEST(Hl7Envelope, ATrailerCanGiveAnExactTotal) {
  EXPECT_THAT(batch_of("hl7", "totals: {var.sum: '${FT1[*]-2}'}, trailer: 'BTS|${var.batch_count}||${var.sum}'",
                       {"MSH|^~\\&\rFT1|1|0.10\rFT1|2|0.20\r", "MSH|^~\\&\rFT1|1|\r", "MSH|^~\\&\rFT1|1|-5\r"}),
              testing::EndsWith("\rBTS|3||-4.70\rFTS|1\r"));
}

TEST(Hl7Envelope, CanBeLeftOutAndCannotBeWhatAReaderWouldMisread) {
  EXPECT_EQ(batch_of("hl7", "header: ''", {"MSH|^~\\&\r"}), "MSH|^~\\&\r");
  EXPECT_THAT(batch_of("hl7", "trailer: ZTS|1", {"MSH|^~\\&\r"}), HasSubstr("envelope: an HL7 batch has BTS, FTS"));
  EXPECT_THAT(batch_of("hl7", "header: BHS|LAB", {"MSH|^~\\&\r"}), HasSubstr("must go on with"));
  EXPECT_THAT(batch_of("hl7", "header: '', trailer: BTS|1", {"MSH|^~\\&\r"}), HasSubstr("needs a header"));
}

TEST(Totals, AMessageThatCannotBeAddedIsRefusedAlone) {
  FileRig rig("text", "path: out/all, batch: {count: 2, totals: {var.sum: '${$}'}, trailer: '${var.sum}'}");
  EXPECT_THAT(rig.send({"1", "many", "2"}), ElementsAre("envelope"));
  EXPECT_EQ(rig.file(), "1\n2\n3\n");
}

TEST(CsvEnvelope, HasOneHeaderAndRefusesARowThatDoesNotFit) {
  FileRig rig("csv", "path: out/all, batch: {count: 2}");
  EXPECT_THAT(rig.send({"a,b\n1,2\n", "c\n3\n", "b,a\n4,5\n"}), ElementsAre("fit"));
  EXPECT_EQ(rig.file(), "a,b\n1,2\n5,4\n");
}

TEST(CsvEnvelope, ValuesStayInTheirCellsAndTheMarkComesFirst) {
  EXPECT_EQ(batch_of("csv", R"(header: 'H;for ${$.x};"""${$.y}""";"a;b"', trailer: 'T;${$.y};${var.batch_count}')",
                     {"\xEF\xBB\xBFx;y\r\n\"p;q\";=1\r\n"}),
            "\xEF\xBB\xBFH;\"for p;q\";\"\"\"=1\"\"\";\"a;b\"\r\nx;y\r\n\"p;q\";=1\r\nT;'=1;1\r\n");
}

TEST(JsonEnvelope, IsALineOfItsOwnInJsonLines) {
  EXPECT_EQ(batch_of("json", R"(trailer: '{"n": ${var.batch_count}, "last": "${$.a}"}')", {"{ }", R"({"a": "\""})"}),
            "{}\n{\"a\":\"\\\"\"}\n{\"n\":2,\"last\":\"\\\"\"}\n");
}

TEST(JsonEnvelope, StandsAroundAnArray) {
  EXPECT_EQ(batch_of("json", "array: true", {"1", "2"}), "[\n1,\n2\n]\n");
  EXPECT_EQ(batch_of("json", R"(array: true, header: '{"n":${var.batch_count},"items":', trailer: '}')", {"1"}),
            "{\"n\":1,\"items\":[\n1\n]}\n");
  EXPECT_THAT(batch_of("json", "array: true, header: '{'", {"1"}), HasSubstr("envelope: "));
  EXPECT_THAT(batch_of("text", "array: true", {"1"}), HasSubstr("the message is text"));
}

TEST(XmlEnvelope, PutsTheMessagesUnderOneRootInUtf8) {
  EXPECT_EQ(batch_of("xml", "",
                     {"<?xml version='1.0' encoding='ISO-8859-1'?>\n<a>\xE9</a>\n", "\xEF\xBB\xBF<?xml-model x?><b/>",
                      std::string("\xFF\xFE<\0c\0/\0>\0", 10)}),
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<batch>\n<a>é</a>\n<?xml-model x?><b/>\n<c/>\n</batch>\n");
}

TEST(XmlEnvelope, EscapesValuesAndMustBeWellFormed) {
  EXPECT_THAT(batch_of("xml", R"x(root: 'all of="${xpath("/a")}"', trailer: '<last>${xpath("/a")}</last>')x",
                       {"<a>&lt;\"</a>"}),
              testing::EndsWith("<all of=\"&lt;&quot;\">\n<a>&lt;\"</a>\n<last>&lt;\"</last>\n</all>\n"));
  EXPECT_THAT(batch_of("xml", "header: <open>", {"<a/>"}), HasSubstr("envelope: "));
}

TEST(TextEnvelope, AValueCannotStartALine) {
  EXPECT_EQ(batch_of("text", "header: \"A\\né\", charset: windows-1252", {"x\r\n"}), "A\r\n\xE9\r\nx\r\n");
  EXPECT_THAT(batch_of("text", "header: '${$}'", {"x\ny"}), HasSubstr("holds a line end"));
}

TEST(BytesEnvelope, AddsNothingOfItsOwn) {
  EXPECT_EQ(batch_of("bytes", "header: <, trailer: '>'", {"a", "b"}), "<ab>");
}

}  // namespace
}  // namespace levity::test
