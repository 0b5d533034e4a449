#include "adapters/mllp/answer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "adapters/mllp/exchange.hpp"
#include "adapters/net/frame_messages.hpp"
#include "parsers/hl7/ack.hpp"
#include "parsers/hl7/batch.hpp"
#include "parsers/hl7/format.hpp"

namespace levity::mllp {
namespace {

/// The answer to a message that is stored, and has failed the channel's steps.
constexpr std::string_view kFailed = "AE";

/// Throws Fault unless all of the frame is messages, and its trailers add up.
std::vector<Record> records_in(std::string_view content) {
  std::vector<Record> records;
  std::size_t in_envelopes = 0;
  const auto doubts = hl7::split_batch(content, [&](Record record) {
    for (const auto& [name, value] : record.meta) {
      in_envelopes += value.size();
    }
    if (records.size() == net::kMostInFrame || in_envelopes > net::kMostAddedToFrame) {
      throw Fault(fmt::format("the batch has more than {} messages", records.size()));
    }
    records.push_back(std::move(record));
  });
  if (!doubts.empty()) {
    throw Fault(doubts.front());
  }
  return records;
}

bool has_envelope(std::string_view content, const std::vector<Record>& records) {
  if (records.empty() || !hl7::skip_lead(content).starts_with("MSH")) {
    return true;
  }
  const std::string_view after_last(records.back().content.end(), content.end());
  return hl7::boundary_name(hl7::skip_lead(after_last)) != hl7::kNoName;
}

/// The header of the message in `content` if it has one that can be read, and else what can be salvaged.
hl7::Fields header_of(const Bytes& content, const CharsetRules& charsets) {
  try {
    return {hl7::Segments(content), charsets};
  } catch (const Fault&) {
    return hl7::salvage_header(*content);
  }
}

/// A stray 1C that an ACK echoes may come to stand last in a segment, where it would end the frame.
std::string frameable(std::string ack) {
  const char separator = ack.at(3);
  for (std::size_t at = 0; (at = ack.find("\x1C\r", at)) != std::string::npos; at += 2) {
    ack.insert(at + 1, 1, separator);
  }
  return ack;
}

std::string ack_for(hl7::Fields& message, const hl7::AckContent& content) {
  try {
    return frameable(hl7::write_ack(message, content));
  } catch (const Fault&) {
    // The message's own delimiters cannot spell the ACK.
    hl7::Fields plain = hl7::salvage_header(message.segments().text(hl7::kHeader));
    return hl7::write_ack(plain, content);
  }
}

/// A fault's place in the configuration, and its detail, are not for the sender.
std::vector<Finding> findings_of(const Fault& fault) {
  return fault.findings().empty() ? std::vector<Finding>{{"", Finding::kOther, fault.what()}} : fault.findings();
}

/// What may be passed on of a response: an answer, or a receiver's own refusal. Throws Fault for anything else.
std::string content_of(const Response& response, hl7::Fields& request, std::string_view frame_end) {
  const auto ack = response.content && response.format == "hl7" ? ack_in(*response.content) : std::nullopt;
  if (response.fault && (!ack || ack->is_positive())) {
    throw Fault(*response.fault);
  }
  if (response.content->find(frame_end) != std::string::npos) {
    throw Fault("the answer holds the bytes that end a frame");
  }
  // Steps may have given the request another control id on its way.
  const std::string control_id = hl7::control_id_of(request);
  return !ack || control_id.empty() || ack->control_id == control_id ? *response.content
                                                                     : hl7::readdress(response.content, request);
}

}  // namespace

Answer::Answer(Frame frame, const AnswerRules& rules, const CharsetRules& charsets, Time now)
    : rules_(rules), now_(now) {
  const Bytes content = share(std::move(frame.bytes));
  try {
    switch (frame.kind) {
      case Frame::Kind::kWhole:
        rules.other_format ? read_other(content, charsets) : read_messages(content, charsets);
        check_request();
        return;
      case Frame::Kind::kOversize:
        throw Fault(fmt::format("the message has {} bytes, which is more than max_size", frame.size),
                    "only its beginning is kept");
      case Frame::Kind::kFragment:
        throw Fault(fmt::format(
            "a frame was never finished, after {} bytes; if its end bytes are not 1C 0D, set frame_end", frame.size));
      case Frame::Kind::kUnframed:
        throw Fault(fmt::format("{} bytes arrived outside any MLLP frame", frame.size));
    }
  } catch (const Fault& fault) {
    const bool utf16 = content->substr(0, 16).find(std::string_view("M\0S\0H", 5)) != std::string::npos;
    rejection_ = utf16 ? "the message is UTF-16, which MLLP cannot frame safely; send UTF-8" : fault.cause();
    arrivals_ = {{content, {}, Arrival::Kind::kRejected, rejection_, fault.detail()}};
    headers_.clear();
    enveloped_ = false;
    if (frame.kind == Frame::Kind::kWhole || frame.kind == Frame::Kind::kOversize) {
      headers_.push_back(header_of(content, charsets));
    }
  }
}

void Answer::read_messages(const Bytes& content, const CharsetRules& charsets) {
  std::vector<Record> records = records_in(*content);
  enveloped_ = has_envelope(*content, records);
  if (records.empty()) {
    arrivals_.push_back({content, {}, Arrival::Kind::kHeartbeat, "an empty batch"});
  }
  for (Record& record : records) {
    const Bytes message = records.size() == 1 && !enveloped_ ? content : share(std::string(record.content));
    headers_.emplace_back(hl7::Segments(message), charsets);
    Arrival& arrival = arrivals_.emplace_back(message, std::move(record.meta));
    if (records.size() > 1 || enveloped_) {
      arrival.meta.emplace_back("batch_index", std::to_string(arrivals_.size()));
      arrival.meta.emplace_back("batch_size", std::to_string(records.size()));
    }
    mark_heartbeat(arrival, charsets);
  }
}

void Answer::read_other(const Bytes& content, const CharsetRules& charsets) {
  arrivals_ = net::messages_in(*content, *rules_.other_format, charsets, rules_.log);
  for (Arrival& arrival : arrivals_) {
    mark_heartbeat(arrival, charsets);
  }
  if (arrivals_.empty()) {
    arrivals_.push_back({content, {}, Arrival::Kind::kHeartbeat, "no message"});
  }
  headers_.push_back(hl7::salvage_header(""));
}

void Answer::check_request() {
  if (!rules_.requests) {
    return;
  }
  if (arrivals_.size() > 1 || enveloped_) {
    throw Fault("this channel answers requests, so a frame must hold one message, and no batch");
  }
  if (hl7::is_ack(headers_.front())) {
    arrivals_.front().kind = Arrival::Kind::kHeartbeat;
    arrivals_.front().cause = "an ACK, which is no request";
  }
}

void Answer::mark_heartbeat(Arrival& arrival, const CharsetRules& charsets) const {
  if (is_heartbeat(arrival.content, charsets)) {
    arrival.kind = Arrival::Kind::kHeartbeat;
    arrival.cause = "a heartbeat";
  }
}

bool Answer::is_heartbeat(const Bytes& content, const CharsetRules& charsets) const {
  if (!rules_.heartbeat) {
    return false;
  }
  const Received origin{0, now_, {}, content};
  const Zone zone;
  Run run{origin, zone};
  try {
    Message message{(rules_.other_format ? rules_.other_format : hl7::format())->parse(content, charsets)};
    return rules_.heartbeat->test({message, run});
  } catch (const Fault&) {
    return false;  // In doubt it is a real message.
  }
}

hl7::AckRequest Answer::request_of(hl7::Fields& message) const {
  if (rules_.mode == AckMode::kNone) {
    return {};
  }
  if (rules_.mode == AckMode::kHeader || hl7::is_ack(message)) {
    return hl7::AckRequest::of(message);
  }
  const bool commit = rules_.mode == AckMode::kCommit;
  return {.commit = {commit, commit}, .application = {!commit, !commit}};
}

bool Answer::fails_in_silence() {
  const auto is_silent = [this](hl7::Fields& message) {
    const hl7::AckRequest request = request_of(message);
    return !request.commit.on_error && !request.application.on_error;
  };
  return std::ranges::count(arrivals_, Arrival::Kind::kMessage, &Arrival::kind) > 0 &&
         std::ranges::any_of(headers_, is_silent);
}

std::map<std::size_t, std::string> Answer::awaited() {
  std::map<std::size_t, std::string> awaited;
  // One ACK cannot speak for several messages: after AE, the sender would repeat those that were delivered.
  if (headers_.size() != arrivals_.size()) {
    return awaited;
  }
  for (std::size_t index = 0; index < arrivals_.size(); ++index) {
    const hl7::AckRequest::Condition asked = request_of(headers_[index]).application;
    if (arrivals_[index].kind == Arrival::Kind::kMessage && (asked.on_success || asked.on_error)) {
      awaited.emplace(index, asked.on_error ? kFailed : "");
    }
  }
  return awaited;
}

std::vector<std::string_view> Answer::codes_for(hl7::Fields& message, const Receipt& receipt, bool failed,
                                                Acks which) const {
  std::vector<std::string_view> codes;
  const bool accepted = receipt.stored && rejection_.empty();
  const hl7::AckRequest request = request_of(message);
  if (which != Acks::kApplication && request.commit.holds(accepted)) {
    const std::string_view failure = rejection_.empty() ? "CE" : "CR";
    codes.push_back(accepted ? "CA" : failure);
  }
  if (which != Acks::kCommit && request.application.holds(accepted && !failed) && (accepted || codes.empty())) {
    const std::string_view result = failed ? kFailed : "AA";
    codes.push_back(accepted ? result : "AR");
  }
  return codes;
}

std::vector<Finding> Answer::objections(const Receipt& receipt) const {
  if (!rejection_.empty()) {
    return {{"", Finding::kSequence, rejection_}};
  }
  if (!receipt.stored) {
    return {{"", Finding::kOther, "not stored, send it again later: " + receipt.cause}};
  }
  return {};
}

std::vector<std::string> Answer::acks(const Receipt& receipt, const Failures& failures, Acks which) {
  const std::vector<Finding> common = objections(receipt);
  const MessageId first = receipt.stored ? receipt.first_id : static_cast<MessageId>(now_.time_since_epoch().count());
  std::vector<std::string> all;
  for (std::size_t index = 0; index < headers_.size(); ++index) {
    const auto failure = failures.find(index);
    for (const std::string_view code : codes_for(headers_[index], receipt, failure != failures.end(), which)) {
      const std::vector<Finding> findings = code == kFailed ? findings_of(failure->second) : common;
      const std::string control_id = fmt::format("{}{}", code[0], first + index);
      all.push_back(ack_for(headers_[index], {code, control_id, now_, findings, rules_.ack_type}));
    }
  }
  return all;
}

std::vector<std::string> Answer::replies_to(const Response& response, std::string_view frame_end) {
  using enum Response::Kind;
  hl7::Fields& request = headers_.front();
  const MessageId id = response.id != 0 ? response.id : static_cast<MessageId>(now_.time_since_epoch().count());
  const auto ack = [&](std::string_view code, const std::vector<Finding>& findings = {}) {
    return ack_for(request, {code, fmt::format("{}{}", code[0], id), now_, findings, rules_.ack_type});
  };
  const hl7::AckRequest::Condition commit = request_of(request).commit;
  std::vector<std::string> all;
  try {
    std::string content = content_of(response, request, frame_end);
    if (commit.on_success) {
      all.push_back(ack("CA"));
    }
    all.push_back(content.empty() ? ack("AA") : std::move(content));
  } catch (const Fault& fault) {
    const bool may_pass = response.kind == kFailed || response.kind == kTimedOut || response.kind == kUnavailable;
    const std::string_view code = may_pass ? "AR" : "AE";
    all.push_back(ack(commit.on_error ? "CE" : code, findings_of(fault)));
  }
  return all;
}

std::vector<std::string> Answer::early_replies(const Receipt& receipt) {
  if (enveloped_) {
    return {};
  }
  owed_ = Acks::kApplication;
  return acks(receipt, {}, Acks::kCommit);
}

std::vector<std::string> Answer::replies(const Receipt& receipt, const Failures& failures) {
  std::vector<std::string> all = acks(receipt, failures, owed_);
  if (enveloped_ && rules_.mode != AckMode::kNone && (headers_.empty() || !all.empty())) {
    return {fmt::format("BHS|^~\\&\r{}BTS|{}\r", fmt::join(all, ""), all.size())};
  }
  return all;
}

}  // namespace levity::mllp
