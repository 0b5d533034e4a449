#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "adapters/mllp/framer.hpp"
#include "engine/source.hpp"
#include "parsers/hl7/ack.hpp"

namespace levity::mllp {

enum class AckMode : std::uint8_t { kHeader, kOriginal, kCommit, kNone };

struct AnswerRules {
  AckMode mode = AckMode::kHeader;
  std::string ack_type = {};
  std::optional<Expression> heartbeat = {};
  /// Of the messages, if that is not HL7. Each frame then gets one ACK, which names no message.
  FormatPtr other_format = {};
  /// The channel answers each message as a request.
  bool requests = false;
  /// For what `other_format` has to say of a frame.
  Log log{[](Log::Level /*level*/, const std::string& /*line*/) {}};
};

/// What a source makes of one frame: what to store, and what to say once it is stored or cannot be.
class Answer {
 public:
  Answer(Frame frame, const AnswerRules& rules, const CharsetRules& charsets, Time now);

  /// There is at least one.
  std::vector<Arrival>& arrivals() { return arrivals_; }
  /// Why the frame is not passed on, in fixed wording. Empty if it is.
  const std::string& rejection() const { return rejection_; }

  /// Whether its one arrival is for Intake::ask. Call it while it has its arrivals.
  bool is_request() const { return rules_.requests && arrivals_.front().kind == Arrival::Kind::kMessage; }
  /// The replies to a request. A response that holds `frame_end` cannot be one.
  std::vector<std::string> replies_to(const Response& response, std::string_view frame_end);

  /// Whether it has a message whose sender would hear nothing if it were not stored. Call it while it has its arrivals.
  bool fails_in_silence();

  /// For AfterSteps: the arrivals whose answer depends on the channel's steps. Call it while it has its arrivals.
  std::map<std::size_t, std::string> awaited();

  /// The replies that need not wait for the steps, which `replies` then leaves out.
  std::vector<std::string> early_replies(const Receipt& receipt);
  /// The replies, each to go in a frame of its own.
  std::vector<std::string> replies(const Receipt& receipt, const Failures& failures = {});

 private:
  enum class Acks : std::uint8_t { kAll, kCommit, kApplication };

  void read_messages(const Bytes& content, const CharsetRules& charsets);
  void read_other(const Bytes& content, const CharsetRules& charsets);
  /// Throws Fault unless the frame is one message.
  void check_request();
  void mark_heartbeat(Arrival& arrival, const CharsetRules& charsets) const;
  bool is_heartbeat(const Bytes& content, const CharsetRules& charsets) const;
  hl7::AckRequest request_of(hl7::Fields& message) const;
  std::vector<std::string_view> codes_for(hl7::Fields& message, const Receipt& receipt, bool failed, Acks which) const;
  /// Why a frame was rejected or not stored. Empty if it was neither.
  std::vector<Finding> objections(const Receipt& receipt) const;
  std::vector<std::string> acks(const Receipt& receipt, const Failures& failures, Acks which);

  const AnswerRules& rules_;
  Time now_;
  std::vector<Arrival> arrivals_;
  /// The messages to answer.
  std::vector<hl7::Fields> headers_;
  std::string rejection_;
  bool enveloped_ = false;
  Acks owed_ = Acks::kAll;
};

}  // namespace levity::mllp
