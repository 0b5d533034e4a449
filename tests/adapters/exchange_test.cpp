#include "adapters/mllp/exchange.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "adapters/mllp/unconfirmed.hpp"

namespace levity::mllp {
namespace {

using testing::HasSubstr;

Exchange sending(const ExchangeRules& rules = {}, const std::string& from_type = "ADT^A01|M1|P|2.5") {
  return {share("MSH|^~\\&|||||||" + from_type + "\r"), rules};
}

Frame frame(const std::string& bytes, Frame::Kind kind = Frame::Kind::kWhole) { return {kind, bytes, bytes.size()}; }

Frame ack(const std::string& msa, Frame::Kind kind = Frame::Kind::kWhole) {
  return frame("MSH|^~\\&|||||||ACK|R|P|2.5\rMSA|" + msa + "\r", kind);
}

std::string verdict(const std::optional<Report>& report) {
  if (!report) {
    return "open";
  }
  return (report->kind == Report::Kind::kDelivered ? "delivered " : "refused ") + report->code;
}

TEST(Exchange, APositiveAckDeliversAndANegativeOneRefuses) {
  for (const std::string code : {"AA", "CA"}) {
    EXPECT_EQ(verdict(sending().take(ack(code + "|M1"))), "delivered " + code);
  }
  for (const std::string code : {"AE", "AR", "CE", "CR"}) {
    EXPECT_EQ(verdict(sending().take(ack(code + "|M1"))), "refused " + code);
  }
}

TEST(Exchange, ARefusalsTextIsDetailAndNotCause) {
  const Frame refusal = ack("AE|M1|no patient 42\rERR|||204");
  const Report report = sending().take(refusal).value_or(Report());
  EXPECT_EQ(report.cause, "the receiver answered AE");
  EXPECT_THAT(report.detail, AllOf(HasSubstr("no patient 42"), HasSubstr("204")));
  EXPECT_EQ(report.reply, refusal.bytes);
}

TEST(Exchange, PassesOverAnAckForAnotherMessage) {
  Exchange exchange = sending();
  for (const char* msa : {"AA|M0", "AA|M11", "AA|", "AR|M0"}) {
    EXPECT_EQ(verdict(exchange.take(ack(msa))), "open");
  }
  EXPECT_THAT(exchange.unanswered("timeout", "no ACK").cause, HasSubstr("MSA-2 is not"));
  EXPECT_EQ(verdict(exchange.take(ack("AA|M1"))), "delivered AA");
}

TEST(Exchange, BelievesAnyControlIdIfToldTo) {
  EXPECT_EQ(verdict(sending({.match_control_id = false}).take(ack("AA|M0"))), "delivered AA");
}

TEST(Exchange, ARefusalNeedNotNameTheMessage) { EXPECT_EQ(verdict(sending().take(ack("AR|"))), "refused AR"); }

TEST(Exchange, ReadsAReplyByItsOwnDelimiters) {
  EXPECT_EQ(verdict(sending({}, "ADT^A01|a:b").take(frame("MSH:;~\\&:::::::ACK\rMSA:AA:a\\F\\b\r"))), "delivered AA");
}

TEST(Exchange, FindsItsAckInABatch) {
  const std::string batch = "BHS|^~\\&\r" + ack("AA|M0").bytes + ack("AE|M1").bytes + "BTS|2\r";
  EXPECT_EQ(verdict(sending().take(frame(batch))), "refused AE");
}

TEST(Exchange, CanWaitBeyondACommit) {
  Exchange exchange = sending({.needs_application_ack = true});
  EXPECT_EQ(verdict(exchange.take(ack("CA|M1"))), "open");
  EXPECT_THAT(exchange.unanswered("timeout", "no ACK").cause, HasSubstr("CA came"));
  EXPECT_EQ(verdict(exchange.take(ack("AE|M1"))), "refused AE");
}

TEST(Exchange, CountsUnframedBytesAndAcceptsThemOnlyIfToldTo) {
  const Frame bare = ack("AA|M1", Frame::Kind::kUnframed);
  Exchange exchange = sending();
  EXPECT_EQ(verdict(exchange.take(bare)), "open");
  EXPECT_THAT(exchange.unanswered("timeout", "no ACK").cause,
              HasSubstr(std::to_string(bare.size) + " bytes came outside"));
  EXPECT_EQ(verdict(sending({.accept_unframed = true}).take(bare)), "delivered AA");
}

TEST(Exchange, BelievesNothingThatIsNotAWholeAckAndKeepsItOutOfTheCause) {
  for (const Frame& reply : {frame("SECRET"), ack("SECRET|M1"), frame("MSH|^~\\&|SECRET\r"),
                             ack("AA|M1|SECRET", Frame::Kind::kFragment), ack("AA|M1", Frame::Kind::kOversize)}) {
    Exchange exchange = sending();
    EXPECT_EQ(verdict(exchange.take(reply)), "open");
    const Report report = exchange.unanswered("timeout", "no ACK");
    EXPECT_EQ(report.kind, Report::Kind::kUnreachable);
    EXPECT_EQ(report.reply, reply.bytes);
    EXPECT_THAT(report.cause, Not(HasSubstr("SECRET")));
  }
}

TEST(Exchange, KnowsWhetherTheHeaderAsksForAReply) {
  EXPECT_TRUE(sending().asks_for_reply());
  EXPECT_TRUE(sending({}, "ADT^A01|M1|P|2.5|||AL|NE").asks_for_reply());
  EXPECT_FALSE(sending({}, "ADT^A01|M1|P|2.5|||NE|ER").asks_for_reply());
  EXPECT_FALSE(sending({}, "ACK|M1|P|2.5").asks_for_reply());
}

/// The key of the message that an ACK with this MSA settles, or 0.
std::uint64_t settled(Unconfirmed& list, const std::string& msa, const std::string* in_hand = nullptr) {
  return list.settle(ack_in(ack(msa).bytes).value_or(hl7::Ack()), in_hand).value_or(Unconfirmed::Sent()).key;
}

TEST(Unconfirmed, EachTakesOneApplicationAckWithItsControlId) {
  Unconfirmed list;
  list.add({"M1", 7, true});
  EXPECT_EQ(settled(list, "CA|M1"), 0);
  EXPECT_EQ(settled(list, "AA|M2"), 0);
  EXPECT_EQ(settled(list, "AE|M1"), 7);
  EXPECT_EQ(settled(list, "AA|M1"), 0);
}

TEST(Unconfirmed, OnlyOneThatHadCaComesBeforeAMessageInHandWithTheSameId) {
  const std::string in_hand = "M1";
  Unconfirmed list;
  list.add({"M1", 7, false});
  EXPECT_EQ(settled(list, "AE|M1", &in_hand), 0);
  list.add({"M1", 8, true});
  EXPECT_EQ(settled(list, "AE|M1", &in_hand), 8);
}

TEST(Unconfirmed, ARefusalThatNamesNoMessageIsForTheLast) {
  const std::string in_hand = "M3";
  Unconfirmed list;
  list.add({"M1", 7});
  list.add({"M2", 8});
  EXPECT_EQ(settled(list, "AR|", &in_hand), 0);
  EXPECT_EQ(settled(list, "AR|"), 8);
}

TEST(Unconfirmed, TheOldestAreForgotten) {
  Unconfirmed list;
  for (std::size_t number = 1; number <= Unconfirmed::kMost + 1; ++number) {
    list.add({std::to_string(number), number, true});
  }
  EXPECT_EQ(settled(list, "AA|1"), 0);
  EXPECT_EQ(settled(list, "AA|2"), 2);
}

}  // namespace
}  // namespace levity::mllp
