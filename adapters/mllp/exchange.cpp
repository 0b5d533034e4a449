#include "adapters/mllp/exchange.hpp"

#include <fmt/format.h>

#include <utility>

#include "parsers/hl7/batch.hpp"

namespace levity::mllp {
namespace {

constexpr std::size_t kKeptOfIgnored = 4 * kKiB;

/// Throws Fault unless it is an ACK.
hl7::Ack read_reply(std::string_view reply) {
  hl7::Fields fields(hl7::Segments(share(std::string(reply))), {});
  return hl7::read_ack(fields);
}

}  // namespace

std::optional<hl7::Ack> ack_in(std::string_view frame) {
  try {
    return read_reply(frame);
  } catch (const Fault&) {
    return std::nullopt;
  }
}

Report report_of(hl7::Ack ack, std::string reply) {
  Report report{.code = ack.code, .reply = std::move(reply), .reply_format = "hl7"};
  if (!ack.is_positive()) {
    report.kind = Report::Kind::kRefused;
    report.cause = "the receiver answered " + ack.code;
    report.detail = std::move(ack.text);
  }
  return report;
}

Exchange::Exchange(const Bytes& message, const ExchangeRules& rules) : rules_(rules) {
  hl7::Fields header(hl7::Segments(message), {});
  control_id_ = hl7::control_id_of(header);
  const auto request = hl7::AckRequest::of(header);
  follow_ups_ = request.application;
  rules_.needs_application_ack |= rules.wants_follow_up && request.commit.on_success && follow_ups_.on_success;
  asks_for_reply_ = rules.needs_response || request.commit.on_success || request.application.on_success;
  asks_for_refusal_ = request.commit.on_error || request.application.on_error;
  sends_ack_ = hl7::is_ack(header);
}

std::optional<Report> Exchange::take(const Frame& frame) {
  std::optional<Report> report;
  if (frame.kind == Frame::Kind::kWhole || (frame.kind == Frame::Kind::kUnframed && rules_.accept_unframed)) {
    try {
      hl7::split_batch(frame.bytes, [&](Record&& reply) { report = report ? report : take_message(reply.content); });
    } catch (const Fault& fault) {
      instead_ = "a reply came that is not an ACK: " + fault.cause();
    }
  } else if (frame.kind == Frame::Kind::kUnframed) {
    instead_ =
        fmt::format("{} bytes came outside any MLLP frame; if they are the ACK, set accept_unframed", frame.size);
  } else {
    instead_ = fmt::format("{} bytes came in a frame that is unfinished or too large", frame.size);
  }
  if (report) {
    report->reply = frame.bytes;
  } else {
    last_reply_ = frame.bytes.substr(0, kKeptOfIgnored);
  }
  return report;
}

std::optional<Report> Exchange::take_message(std::string_view reply) {
  hl7::Ack ack = read_reply(reply);
  // A receiver that could not read the message cannot name it either.
  const bool nameless_refusal = !ack.is_positive() && ack.control_id.empty();
  if (rules_.match_control_id && ack.control_id != control_id_ && !nameless_refusal) {
    instead_ = "an ACK came whose MSA-2 is not this message's MSH-10";
    return std::nullopt;
  }
  if (ack.code == "CA" && (rules_.needs_application_ack || rules_.needs_response)) {
    instead_ = "CA came, but no application ACK";
    return std::nullopt;
  }
  return report_of(std::move(ack), {});
}

Report Exchange::unanswered(std::string code, const std::string& cause) const {
  return {
      Report::Kind::kUnreachable, std::move(code), instead_.empty() ? cause : cause + "; " + instead_, {}, last_reply_};
}

}  // namespace levity::mllp
