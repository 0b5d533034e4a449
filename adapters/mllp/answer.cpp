#include "adapters/mllp/answer.hpp"

#include <fmt/format.h>

#include "engine/record_reader.hpp"
#include "parsers/hl7/ack.hpp"
#include "parsers/hl7/batch.hpp"
#include "parsers/hl7/format.hpp"

namespace levity::mllp {
namespace {

constexpr std::size_t kMostInBatch = 200'000;
/// Each message of a batch carries a copy of the envelope, which a small frame could multiply into gigabytes.
constexpr std::size_t kMostInEnvelopes = 64 * kMiB;

/// Throws Fault unless all of the frame is messages, and its trailers add up.
std::vector<Record> records_in(std::string_view content) {
  std::vector<Record> records;
  std::size_t in_envelopes = 0;
  const auto doubts = hl7::split_batch(content, [&](Record record) {
    for (const auto& [name, value] : record.meta) {
      in_envelopes += value.size();
    }
    if (records.size() == kMostInBatch || in_envelopes > kMostInEnvelopes) {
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

}  // namespace

Answer::Answer(Frame frame, const AnswerRules& rules, const CharsetRules& charsets, Time now)
    : rules_(rules), now_(now) {
  const Bytes content = share(std::move(frame.bytes));
  try {
    switch (frame.kind) {
      case Frame::Kind::kWhole:
        rules.other_format ? read_other(content, charsets) : read_messages(content, charsets);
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
    if (is_heartbeat(message, charsets)) {
      arrival.kind = Arrival::Kind::kHeartbeat;
      arrival.cause = "a heartbeat";
    }
  }
}

void Answer::read_other(const Bytes& content, const CharsetRules& charsets) {
  std::size_t bytes = 0;
  RecordReader(*rules_.other_format, charsets).feed(*content, true, [&](Record record) {
    bytes += record.content.size();
    if (arrivals_.size() == kMostInBatch || bytes > content->size() + kMostInEnvelopes) {
      throw Fault(fmt::format("the frame has more than {} messages", arrivals_.size()));
    }
    if (!record.flaw.empty()) {
      throw Fault(fmt::format("line {}: {}", record.line, record.flaw));
    }
    record.meta.emplace_back("row", std::to_string(arrivals_.size() + 1));
    record.meta.emplace_back("line", std::to_string(record.line));
    Arrival& arrival = arrivals_.emplace_back(share(std::string(record.content)), std::move(record.meta));
    if (is_heartbeat(arrival.content, charsets)) {
      arrival.kind = Arrival::Kind::kHeartbeat;
      arrival.cause = "a heartbeat";
    }
  });
  if (arrivals_.empty()) {
    arrivals_.push_back({content, {}, Arrival::Kind::kHeartbeat, "no message"});
  }
  headers_.push_back(hl7::salvage_header(""));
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

std::vector<std::string_view> Answer::codes_for(hl7::Fields& message, const Receipt& receipt) const {
  std::vector<std::string_view> codes;
  if (rules_.mode == AckMode::kNone) {
    return codes;
  }
  const bool success = receipt.stored && rejection_.empty();
  hl7::AckRequest request = hl7::AckRequest::of(message);
  if (rules_.mode != AckMode::kHeader && !hl7::is_ack(message)) {
    const bool commit = rules_.mode == AckMode::kCommit;
    request = {.commit = {commit, commit}, .application = {!commit, !commit}};
  }
  if (request.commit.holds(success)) {
    const std::string_view failure = rejection_.empty() ? "CE" : "CR";
    codes.push_back(success ? "CA" : failure);
  }
  if (request.application.holds(success) && (success || codes.empty())) {
    codes.emplace_back(success ? "AA" : "AR");
  }
  return codes;
}

std::vector<std::string> Answer::replies(const Receipt& receipt) {
  const std::string reason =
      receipt.stored || !rejection_.empty() ? rejection_ : "not stored, send it again later: " + receipt.cause;
  std::vector<std::string> acks;
  MessageId id = receipt.stored ? receipt.first_id : static_cast<MessageId>(now_.time_since_epoch().count());
  for (hl7::Fields& message : headers_) {
    for (const std::string_view code : codes_for(message, receipt)) {
      const std::string control_id = fmt::format("{}{}", code[0], id);
      acks.push_back(ack_for(message, {code, control_id, now_, reason, rejection_.empty(), rules_.ack_type}));
    }
    ++id;
  }
  if (enveloped_ && rules_.mode != AckMode::kNone && (headers_.empty() || !acks.empty())) {
    return {fmt::format("BHS|^~\\&\r{}BTS|{}\r", fmt::join(acks, ""), acks.size())};
  }
  return acks;
}

}  // namespace levity::mllp
