#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "adapters/http/server/route.hpp"

namespace levity::mllp {
class Answer;
}

namespace levity::http::server {

/// What is made of a request's body: all of its messages, or else all of it as rejected. It does no I/O, and any thread
/// may make one.
class Body {
 public:
  static constexpr std::size_t kMostMessages = 100'000;

  /// What the channel wants of a body.
  struct Wanted {
    bool one_message = false;
    /// An empty body then gives a message with nothing in it.
    bool may_be_empty = false;
  };

  Body(std::string bytes, Admission admission, Wanted wanted);
  ~Body();

  /// There is at least one.
  std::vector<Arrival>& arrivals() { return arrivals_; }
  /// How many of them are messages: all, or none.
  std::size_t messages() const { return messages_; }
  const std::optional<Refusal>& refusal() const { return refusal_; }
  /// About how the body was cut into messages, in fixed wording.
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// The ACKs for a body of HL7. Empty for any other, and for one that is itself an ACK.
  std::string acks(const Receipt& receipt, const Failures& failures);
  const std::string& charset() const { return admission_.charset.label(); }

 private:
  void read(const Bytes& content, Wanted wanted);
  void read_hl7(const Bytes& content);
  void read_records(const Bytes& content);
  void add(Bytes message, TextPairs meta);
  void reject(const Bytes& content, const Refusal& refusal);

  Admission admission_;
  const SourceContext& context_;
  std::vector<Arrival> arrivals_;
  std::size_t messages_ = 0;
  /// How many more bytes its messages may take.
  std::size_t room_ = 0;
  std::optional<Refusal> refusal_;
  std::vector<std::string> warnings_;
  std::unique_ptr<mllp::Answer> answer_;
};

}  // namespace levity::http::server
