#include <gmock/gmock.h>

#include "parsers/hl7/ack.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/project.hpp"

namespace levity::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

hl7::Fields fields_of(const std::string& message) { return {hl7::Segments(share(message)), {}}; }

std::string ack_for(const std::string& message, std::string_view code = "AA", std::string_view reason = {}) {
  hl7::Fields fields = fields_of(message);
  const std::vector<Finding> findings(reason.empty() ? 0 : 1, {"", Finding::kSequence, std::string(reason)});
  return hl7::write_ack(fields, {code, "A1", Time(), findings});
}

hl7::Ack read(const std::string& reply) {
  hl7::Fields fields = fields_of(reply);
  return hl7::read_ack(fields);
}

std::string in_version(const std::string& version) { return "MSH|^~\\&|||||||ADT^A01|7|T|" + version + "\r"; }

TEST(Hl7Ack, SwapsTheAddressesRawAndEchoesTheCharacterSet) {
  EXPECT_EQ(ack_for("MSH|^~\\&|L^1.2^ISO|S\xFC\x64|E\\T\\R|N|2027||ORU^R01|a\\F\\b|T|2.5.1||||||8859/1\rPID|1\r"),
            "MSH|^~\\&|E\\T\\R|N|L^1.2^ISO|S\xFC\x64|19700101000000+0000||ACK^R01^ACK|A1|T|2.5.1||||||8859/1\r"
            "MSA|AA|a\\F\\b\r");
}

TEST(Hl7Ack, UsesTheMessagesDelimiters) {
  EXPECT_EQ(ack_for("MSH#:;!@$#A######ADT:A01#7##2.5\r", "AE", "a#b"),
            "MSH#:;!@$###A##19700101000000+0000##ACK:A01:ACK#A1#P#2.5\rMSA#AE#7#a!F!b\r"
            "ERR###100:Segment sequence error:HL70357#E####a!F!b\r");
  EXPECT_THAT(ack_for("MSH|^|\r", "AR", "a|b"), HasSubstr("MSA|AR||a b\r"));
}

TEST(Hl7Ack, ItsTypeSuitsTheVersionUnlessOneIsGiven) {
  for (const Example& example :
       Examples{{"", "ACK"}, {"2.1", "ACK"}, {"2.3.1", "ACK^A01"}, {"2.4", "ACK^A01^ACK"}, {"2.8^x", "ACK^A01^ACK"}}) {
    expect_values({{"MSH-9", example.expected}}, ack_for(in_version(example.given)));
  }
  hl7::Fields message = fields_of(in_version("2.5"));
  expect_values({{"MSH-9", "ORR^O02"}},
                hl7::write_ack(message, {.code = "AA", .control_id = "1", .time = {}, .type = "ORR^O02"}));
}

TEST(Hl7Ack, HasAShortReasonInMsaAndAllOfItInErr) {
  const std::string reason = std::string(79, 'x') + "|more";
  expect_values({{"MSA-3", std::string(79, 'x')}, {"ERR-8", reason}}, ack_for(in_version("2.5"), "AR", reason));
  expect_values({{"ERR-1.4.2", reason}}, ack_for(in_version("2.3"), "AR", reason));
  EXPECT_THAT(ack_for(in_version("2.5"), "AR", "a\rb\x1C"), HasSubstr("MSA|AR|7|a b \r"));
}

TEST(Hl7Ack, SpellsAnErrorInTheMessagesCharacterSetWhereItCan) {
  const std::string latin = "MSH|^~\\&|||||||ADT^A01|7|T|2.5||||||8859/1\r";
  EXPECT_THAT(ack_for(latin, "AE", "Größe|"), EndsWith("|E||||Gr\xF6\xDF\x65\\F\\\r"));
  EXPECT_THAT(ack_for(latin, "AE", "5 €."), EndsWith("|E||||5  .\r"));
}

TEST(Hl7Ack, SalvagesTheControlIdOfWhatCannotBeRead) {
  for (const Example& example :
       Examples{{"junk MSH|&&&&|||||||ADT|42|P\rPID|1", "MSA|AR|42\r"}, {"MSH", "MSA|AR|\r"}, {"", "MSA|AR|\r"}}) {
    hl7::Fields header = hl7::salvage_header(example.given);
    EXPECT_THAT(hl7::write_ack(header, {"AR", "1", Time()}), EndsWith(example.expected));
  }
}

TEST(Hl7Ack, IsAskedForAsTheHeaderSays) {
  const auto asked = [](const std::string& type_and_modes) {
    hl7::Fields message = fields_of("MSH|^~\\&|||||||" + type_and_modes);
    const auto [commit, application] = hl7::AckRequest::of(message);
    return std::string(commit.on_success ? "CA " : "") + (commit.on_error ? "CE " : "") +
           (application.on_success ? "AA " : "") + (application.on_error ? "AE " : "");
  };
  for (const Example& example : Examples{{"ADT", "AA AE "},
                                         {"ADT||||||AL|AL", "CA CE AA AE "},
                                         {"ADT||||||al", "CA CE "},
                                         {"ADT||||||SU|ER", "CA AE "},
                                         {"ADT||||||NE|NE", ""},
                                         {"ADT||||||NE", "AA AE "},
                                         {"ADT||||||USA|1", "AA AE "},
                                         {"ACK^A01", ""},
                                         {"ACK||||||AL|AL", "CA CE "}}) {
    EXPECT_EQ(asked(example.given), example.expected) << example.given;
  }
}

TEST(Hl7Ack, IsReadByItsOwnDelimiters) {
  const hl7::Ack ack = read("MSH:;~\\&:X\nMSA:ae: a|b :No\\T\\bed\nERR:1;2\n");
  hl7::Fields sent = fields_of("MSH|^~\\&||||||||a\\F\\b");
  EXPECT_EQ(ack.code, "AE");
  EXPECT_EQ(ack.control_id, hl7::control_id_of(sent));
  EXPECT_EQ(ack.text, "No&bed\nERR|1^2");
  EXPECT_FALSE(ack.is_positive());
  EXPECT_TRUE(read("MSH|^~\\&|\rMSA|CA|1").is_commit());
}

TEST(Hl7Ack, ItsTextIsDecoded) {
  const std::string header = "MSH|^~\\&||||||||||||||||";
  EXPECT_EQ(read(header + "8859/1\rMSA|AE|1|ung\xFCltig").text, "ungültig");
  EXPECT_EQ(read(header + "ISO IR87\rMSA|AE|1|\x1B$BF|K\\\x1B(B").text, "日本");
}

TEST(Hl7Ack, AReplyWithoutAKnownCodeIsRefused) {
  EXPECT_EQ(fault_of([] { read("MSH|^~\\&|\rPID|1"); }), "it has no MSA-1");
  EXPECT_THAT(fault_of([] { read("MSH|^~\\&|\rMSA|OK|1"); }), HasSubstr("not an acknowledgement code"));
}

}  // namespace
}  // namespace levity::test
