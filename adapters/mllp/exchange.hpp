#pragma once

#include <deque>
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
};

/// Whether a frame is a negative ACK, of whatever message.
bool is_refusal(const Frame& frame);

/// The messages on one connection that CA has completed. An application ACK may still follow for each, and must not
/// count for a later message, not even for one with the same control id.
class Commits {
 public:
  /// Takes the reply that said CA.
  void add(const std::string& reply);
  /// Whether a frame is the application ACK for one of them, which is then struck off.
  bool settle(const Frame& frame);

 private:
  std::deque<std::string> control_ids_;
};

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
  bool sends_ack_ = false;
  std::string instead_;
  std::string last_reply_;
};

}  // namespace levity::mllp
