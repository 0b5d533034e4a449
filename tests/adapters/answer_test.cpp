#include "adapters/mllp/answer.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "parsers/hl7/ack.hpp"

namespace levity::mllp {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

Receipt stored() { return {true, 7}; }
Receipt not_stored() { return {.cause = "the disk is nearly full"}; }

/// `rest` is MSH-11 onwards.
std::string message(std::string_view id, std::string_view rest = "P|2.5.1", std::string_view type = "ADT^A01") {
  return fmt::format("MSH|^~\\&|LAB|NORTH|EHR|SOUTH|20270102||{}|{}|{}\rPID|1||42\r", type, id, rest);
}

/// `wishes` is MSH-15 and MSH-16.
std::string asking(const std::string& wishes, std::string_view type = "ADT^A01") {
  return message("M1", "P|2.5.1|||" + wishes, type);
}

class AnswerTest : public testing::Test {
 protected:
  Answer answer(const std::string& bytes, Frame::Kind kind = Frame::Kind::kWhole) const {
    return {{kind, bytes, bytes.size()}, rules, {}, Time()};
  }

  std::string reply(const std::string& bytes) const { return answer(bytes).replies(stored()).at(0); }

  /// MSA-1 and MSA-2 of each reply.
  std::string codes(const std::string& bytes, const Receipt& receipt = stored()) const {
    std::string found;
    for (const std::string& each : answer(bytes).replies(receipt)) {
      hl7::Fields fields(hl7::Segments(share(each)), {});
      const hl7::Ack ack = hl7::read_ack(fields);
      found += (found.empty() ? "" : " ") + ack.code + ":" + ack.control_id;
    }
    return found;
  }

  AnswerRules rules;
};

TEST_F(AnswerTest, StoresAMessageAsItCameAndAcceptsIt) {
  const std::string bytes = "\xEF\xBB\xBF" + message("M1") + "\r\n";
  Answer given = answer(bytes);
  ASSERT_EQ(given.arrivals().size(), 1);
  EXPECT_EQ(*given.arrivals()[0].content, bytes);
  EXPECT_EQ(given.arrivals()[0].kind, Arrival::Kind::kMessage);
  EXPECT_THAT(given.replies(stored()),
              ElementsAre("MSH|^~\\&|EHR|SOUTH|LAB|NORTH|19700101000000+0000||ACK^A01^ACK|A7|P|2.5.1\rMSA|AA|M1\r"));
}

TEST_F(AnswerTest, IsNeverPositiveForWhatWasNotStored) {
  EXPECT_EQ(codes(message("M1") + message("M2"), not_stored()), "AR:M1 AR:M2");
  EXPECT_EQ(codes(asking("AL|AL"), not_stored()), "CE:M1");
  EXPECT_EQ(codes(asking("ER|NE"), not_stored()), "CE:M1");
  EXPECT_EQ(codes(asking("NE|ER"), not_stored()), "AR:M1");
  EXPECT_EQ(codes(asking("SU|SU"), not_stored()), "");
  EXPECT_THAT(answer(message("M1")).replies(not_stored()), ElementsAre(HasSubstr("the disk is nearly full")));
}

TEST_F(AnswerTest, FollowsTheHeader) {
  EXPECT_EQ(codes(asking("AL|AL")), "CA:M1 AA:M1");
  EXPECT_EQ(codes(asking("SU|SU")), "CA:M1 AA:M1");
  EXPECT_EQ(codes(asking("AL|NE")), "CA:M1");
  EXPECT_EQ(codes(asking("NE|AL")), "AA:M1");
  EXPECT_EQ(codes(asking("ER|ER")), "");
  EXPECT_EQ(codes(asking("NE|NE")), "");
}

TEST_F(AnswerTest, AModeOverridesTheHeader) {
  rules.mode = AckMode::kOriginal;
  EXPECT_EQ(codes(asking("AL|NE")), "AA:M1");
  rules.mode = AckMode::kCommit;
  EXPECT_EQ(codes(asking("NE|AL")), "CA:M1");
  EXPECT_EQ(codes("nonsense"), "CR:");
  rules.mode = AckMode::kNone;
  EXPECT_EQ(codes(asking("AL|AL")) + codes("nonsense") + codes("BHS|^~\\&\rBTS|0\r"), "");
}

TEST_F(AnswerTest, AnswersAnAckOnlyWithACommitThatItAsksFor) {
  for (const AckMode mode : {AckMode::kHeader, AckMode::kOriginal, AckMode::kCommit}) {
    rules.mode = mode;
    EXPECT_EQ(codes(asking("|", "ACK^A01")), "");
    EXPECT_EQ(codes(asking("AL|AL", "ACK")), "CA:M1");
  }
}

TEST_F(AnswerTest, ShapesTheTypeByVersionUnlessOverridden) {
  EXPECT_THAT(reply(message("M1", "P|2.1")), HasSubstr("||ACK|A7|P|2.1\r"));
  EXPECT_THAT(reply(message("M1", "T|2.3")), HasSubstr("||ACK^A01|A7|T|2.3\r"));
  EXPECT_THAT(reply(message("M1", "P|2.4||||||8859/1")), HasSubstr("||ACK^A01^ACK|A7|P|2.4||||||8859/1\r"));
  rules.ack_type = "ACK";
  EXPECT_THAT(reply(message("M1")), HasSubstr("||ACK|A7|"));
}

TEST_F(AnswerTest, SwapsSenderAndReceiverRawInTheirOwnDelimiters) {
  EXPECT_THAT(reply("MSH|^~\\&|A^1.2^ISO|B\\T\\b|C\xE9|D|||ADT^A01|M1|P|2.5\r"),
              StartsWith("MSH|^~\\&|C\xE9|D|A^1.2^ISO|B\\T\\b|"));
  EXPECT_THAT(reply("MSH:;~\\&:A;1:B:C:D:::ADT;A01:M1:P:2.5\r"),
              AllOf(StartsWith("MSH:;~\\&:C:D:A;1:B:"), EndsWith("\rMSA:AA:M1\r")));
}

TEST_F(AnswerTest, RejectsAndKeepsWhatIsNotHl7) {
  Answer given = answer("Dear Pat");
  EXPECT_THAT(given.arrivals(), ElementsAre(Field(&Arrival::kind, Arrival::Kind::kRejected)));
  EXPECT_EQ(*given.arrivals()[0].content, "Dear Pat");
  EXPECT_THAT(given.replies(stored()), ElementsAre(HasSubstr("\rMSA|AR||not HL7")));
  EXPECT_THAT(given.rejection(), Not(HasSubstr("Pat")));
}

TEST_F(AnswerTest, SalvagesTheControlIdOfABrokenMessage) { EXPECT_EQ(codes("PID|1\r" + message("M1")), "AR:M1"); }

TEST_F(AnswerTest, KeepsMsa3ShortAndGivesTheWholeReasonInErr) {
  const std::string cause = "a|b " + std::string(100, 'x');
  const std::string ack = answer(message("M1")).replies({.cause = cause}).at(0);
  hl7::Fields fields(hl7::Segments(share(ack)), {});
  const std::string_view text = fields.raw(fields.segments().next(hl7::kHeader), {3});
  EXPECT_EQ(text.size(), 80);
  EXPECT_THAT(text, HasSubstr("a\\F\\b"));
  EXPECT_THAT(ack.substr(ack.find("\rERR|")), HasSubstr(std::string(100, 'x')));
}

TEST_F(AnswerTest, SaysWhyUtf16IsRefused) {
  EXPECT_THAT(reply("\0M\0S\0H\0|\0^\0~"s), HasSubstr("MSA|AR||the message is UTF-16"));
  EXPECT_THAT(reply("\xFF\xFEM\0S\0H\0|\0^\0"s), HasSubstr("MSA|AR||the message is UTF-16"));
}

TEST_F(AnswerTest, RefusesAnOversizeMessageByItsControlId) {
  EXPECT_THAT(answer(message("M1"), Frame::Kind::kOversize).replies(stored()),
              ElementsAre(AllOf(HasSubstr("MSA|AR|M1|"), HasSubstr("max_size"))));
}

TEST_F(AnswerTest, KeepsAndDoesNotAnswerWhatIsNotAWholeFrame) {
  for (const Frame::Kind kind : {Frame::Kind::kFragment, Frame::Kind::kUnframed}) {
    Answer given = answer(message("M1"), kind);
    EXPECT_THAT(given.arrivals(), ElementsAre(Field(&Arrival::kind, Arrival::Kind::kRejected)));
    EXPECT_THAT(given.replies(stored()), IsEmpty());
  }
}

TEST_F(AnswerTest, AnswersBareMessagesOneByOne) {
  Answer given = answer(message("M1") + message("M2"));
  ASSERT_EQ(given.arrivals().size(), 2);
  EXPECT_EQ(*given.arrivals()[0].content, message("M1"));
  EXPECT_EQ(*given.arrivals()[1].content, message("M2"));
  EXPECT_THAT(given.replies(stored()),
              ElementsAre(EndsWith("A7|P|2.5.1\rMSA|AA|M1\r"), EndsWith("A8|P|2.5.1\rMSA|AA|M2\r")));
}

TEST_F(AnswerTest, AnswersAnEnvelopeWithOneBatch) {
  EXPECT_THAT(answer("FHS|^~\\&\rBHS|^~\\&\r" + message("M1") + message("M2") + "BTS|2\rFTS|1\r").replies(stored()),
              ElementsAre(AllOf(StartsWith("BHS|"), HasSubstr("MSA|AA|M1\r"), EndsWith("MSA|AA|M2\rBTS|2\r"))));
  EXPECT_THAT(answer("BHS|^~\\&\rBTS|0\r").replies(stored()), ElementsAre(EndsWith("\rBTS|0\r")));
}

TEST_F(AnswerTest, RejectsAllOfABatchThatDoesNotAddUp) {
  EXPECT_EQ(codes("BHS|^~\\&\r" + message("M1") + "BTS|2\r"), "AR:M1");
  EXPECT_EQ(codes("BHS|^~\\&\r" + message("M1") + message("M2")), "AR:M1");
}

TEST_F(AnswerTest, RejectsABatchWhoseEnvelopeWouldFillMemory) {
  std::string batch = "BHS|^~\\&|" + std::string(4000, 'x') + "\r";
  for (int count = 0; count < 20'000; ++count) {
    batch += "MSH|^~\\&\r";
  }
  EXPECT_THAT(answer(batch + "BTS\r").rejection(), HasSubstr("the batch has more than"));
}

TEST_F(AnswerTest, CopesWithAnyDamageToAHeader) {
  const std::string bytes = "|^~\\&:\r\n\34\v\x1B\x81\xFF 0M\0"s;
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    rules.ack_type = round % 2 == 0 ? "" : "ACK^A01^ACK";
    std::string damaged = message("M1", round % 3 == 0 ? "P|2.3||||||~ISO IR87" : "P|2.5||||||BIG-5");
    for (auto count = 1 + random() % 3; count > 0; --count) {
      damaged.replace(random() % (count == 1 ? 10 : 70), random() % 3, random() % 2, bytes[random() % bytes.size()]);
    }
    ASSERT_FALSE(answer(damaged).arrivals().empty());
    for (const std::string& ack : answer(damaged).replies(round % 5 == 0 ? not_stored() : stored())) {
      ASSERT_THAT(ack, AllOf(HasSubstr("\rMSA"), Not(HasSubstr("\34\r")))) << testing::PrintToString(damaged);
    }
  }
}

}  // namespace
}  // namespace levity::mllp
