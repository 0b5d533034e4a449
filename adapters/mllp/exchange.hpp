#pragma once

#include <optional>
#include <string>

#include "adapters/mllp/framer.hpp"
#include "engine/destination.hpp"
#include "parsers/hl7/ack.hpp"

namespace levity::mllp {

struct ExchangeRules {
  /// CA does not complete a delivery; only AA does.
  bool needs_application_ack = false;
  bool match_control_id = true;
  bool accept_unframed = false;
  /// The message is a request, which needs an application's response whatever its header says.
  bool needs_response = false;
  /// If the header asks for both CA and an application ACK, only that completes the delivery.
  bool wants_follow_up = false;
};

/// What a frame says, if it is an ACK, of whatever message.
std::optional<hl7::Ack> ack_in(std::string_view frame);
Report report_of(hl7::Ack ack, std::string reply);

/// Decides what the frames that come back say about one message that was sent. It has no socket in it.
class Exchange {
 public:
  /// Throws Fault unless the message is HL7.
  Exchange(const Bytes& message, const ExchangeRules& rules);
  /// For a message in another format, which has no control id, so that any ACK counts.
  explicit Exchange(const ExchangeRules& rules) : rules_(rules) { rules_.match_control_id = false; }

  /// Whether its header asks for a reply when all is well.
  bool asks_for_reply() const { return asks_for_reply_; }
  bool asks_for_refusal() const { return asks_for_refusal_; }
  /// The application ACKs that it asks for, which would follow CA.
  const hl7::AckRequest::Condition& follow_ups() const { return follow_ups_; }
  const std::string& control_id() const { return control_id_; }
  bool sends_ack() const { return sends_ack_; }

  /// Gives a report once a frame settles the matter.
  std::optional<Report> take(const Frame& frame);

  /// Whether anything has come back that is, or may be, about this message.
  bool heard() const { return !last_reply_.empty(); }
  /// The report for giving up, with what came back instead.
  Report unanswered(std::string code, const std::string& cause) const;

 private:
  std::optional<Report> take_message(std::string_view reply);

  ExchangeRules rules_;
  std::string control_id_;
  bool asks_for_reply_ = true;
  bool asks_for_refusal_ = true;
  hl7::AckRequest::Condition follow_ups_{true, true};
  bool sends_ack_ = false;
  std::string instead_;
  std::string last_reply_;
};

}  // namespace levity::mllp
