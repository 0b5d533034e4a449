#include "parsers/hl7/ack.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"
#include "parsers/hl7/escapes.hpp"
#include "parsers/hl7/findings.hpp"
#include "parsers/hl7/place.hpp"

namespace levity::hl7 {
namespace {

constexpr int kControlIdField = 10;
constexpr int kCommitField = 15;
constexpr int kApplicationField = 16;
constexpr std::size_t kLongestText = 80;

std::optional<AckRequest::Condition> condition_of(std::string_view field) {
  const std::string code = ascii_upper(trim(field));
  if (code != "AL" && code != "NE" && code != "ER" && code != "SU") {
    return std::nullopt;
  }
  return AckRequest::Condition{code == "AL" || code == "SU", code == "AL" || code == "ER"};
}

/// The 5 of version 2.5.1, or 0.
int minor_version(Fields& message) {
  const std::string_view version = trim(message.raw(kHeader, {kVersionField, 1, 1}));
  return version.size() > 2 && version.starts_with("2.") && is_digit(version[2]) ? version[2] - '0' : 0;
}

/// Text as a field can hold it in any character set, even where there is no escape character.
std::string as_field(std::string_view text, const Delimiters& delimiters, std::size_t longest) {
  std::string out;
  for (const char c : text) {
    if (!starts_character(c)) {
      continue;
    }
    std::string spelled;
    const bool spellable =
        c >= ' ' && is_ascii({&c, 1}) && (delimiters.escape != kAbsent || is_plain({&c, 1}, delimiters));
    append_escaped(spelled, spellable ? std::string_view(&c, 1) : " ", delimiters);
    if (out.size() + spelled.size() > longest) {
      break;
    }
    out += spelled;
  }
  return out;
}

std::string ack_type(Fields& message, std::string_view wanted) {
  if (!wanted.empty()) {
    return message.to_raw(wanted);
  }
  const auto component = static_cast<char>(message.segments().delimiters().component);
  const int version = minor_version(message);
  const std::string_view trigger = message.raw(kHeader, {kTypeField, 1, 2});
  if (version >= 4) {
    return fmt::format("ACK{0}{1}{0}ACK", component, trigger);
  }
  return version >= 2 && !trigger.empty() ? fmt::format("ACK{}{}", component, trigger) : "ACK";
}

/// In the message's character set if that can spell it, and otherwise in ASCII.
std::string error_text(Fields& message, const Finding& finding) {
  constexpr std::size_t kLongestError = 10 * kLongestText;
  const std::string text = describe(finding);
  if (!is_ascii(text) && is_utf8(text)) {
    std::string notation;
    append_escaped(notation, shorten(text, kLongestError), Delimiters());
    try {
      return message.to_raw(notation);
    } catch (const Fault&) {
      return as_field(text, message.segments().delimiters(), kLongestError);
    }
  }
  return as_field(text, message.segments().delimiters(), kLongestError);
}

/// The first `most` of segment, sequence, field, repetition, component and subcomponent, as far as they are known.
std::vector<std::string> location_of(const Finding& finding, std::size_t most) {
  const auto place = Place::parse(finding.place);
  if (!place) {
    return {};
  }
  const Address& at = place->address;
  std::vector<std::string> parts{spell(place->segment)};
  for (const int number : {place->sequence, at.field, at.repetition, at.component, at.subcomponent}) {
    if (number > 0 && parts.size() < most) {
      parts.push_back(std::to_string(number));
    }
  }
  return parts;
}

/// From version 2.5, each finding has a segment.
std::string error_segments(Fields& message, std::span<const Finding> findings) {
  constexpr std::size_t kLocationParts = 6;
  std::string segments;
  for (const Finding& finding : findings) {
    const std::vector<std::string> location = location_of(finding, kLocationParts);
    segments += message.to_raw(fmt::format("ERR||{}|{}^{}^HL70357|E||||", fmt::join(location, "^"), finding.code,
                                           error_codes().at(finding.code)));
    segments += error_text(message, finding) + '\r';
  }
  return segments;
}

/// Before that, an ACK has one ERR, and each finding is a repetition of its only field.
std::string error_repetitions(Fields& message, std::span<const Finding> findings) {
  constexpr std::size_t kLocationParts = 3;
  std::string segment;
  for (const Finding& finding : findings) {
    std::vector<std::string> location = location_of(finding, kLocationParts);
    location.resize(kLocationParts);
    segment +=
        message.to_raw(fmt::format("{}{}^{}&", segment.empty() ? "ERR|" : "~", fmt::join(location, "^"), finding.code));
    segment += error_text(message, finding) + message.to_raw("&HL70357");
  }
  return segment + '\r';
}

std::string without_escapes(std::string_view raw, const Delimiters& delimiters) {
  if (is_plain(raw, delimiters)) {
    return std::string(raw);
  }
  std::string notation;
  append_transcribed(notation, raw, delimiters, Delimiters());
  return unescape(notation);
}

/// An id is not decoded, because a reply may echo its bytes without declaring their character set.
std::string id_at(Fields& fields, SegmentId segment, int field) {
  return without_escapes(trim(fields.raw(segment, {field})), fields.segments().delimiters());
}

/// A field's text, or its bytes if they cannot be decoded.
std::string text_at(Fields& fields, SegmentId segment, int field) {
  std::string text(trim(fields.raw(segment, {field})));
  if (!fields.segments().plain(segment)) {
    text = fields.encoding().charset.decode(text).value_or(text);
  }
  return without_escapes(text, fields.segments().delimiters());
}

}  // namespace

bool is_ack(Fields& message) { return trim(message.raw(kHeader, {kTypeField, 1, 1})) == "ACK"; }

std::string control_id_of(Fields& message) { return id_at(message, kHeader, kControlIdField); }

AckRequest AckRequest::of(Fields& message) {
  const auto commit = condition_of(message.raw(kHeader, {kCommitField}));
  const auto application = condition_of(message.raw(kHeader, {kApplicationField}));
  const Condition always{true, true};
  return {commit.value_or(Condition()),
          is_ack(message) ? Condition() : application.value_or(commit && commit->on_success ? Condition() : always)};
}

std::string write_ack(Fields& message, const AckContent& content) {
  const Delimiters& delimiters = message.segments().delimiters();
  const auto separator = static_cast<char>(delimiters.field);
  const auto own = [&](int field) { return message.raw(kHeader, {field}); };
  const auto own_or = [&](int field, std::string_view otherwise) {
    return own(field).empty() ? otherwise : own(field);
  };
  std::string ack(message.segments().text(kHeader).substr(0, delimiters.declaration_length()));
  const auto add = [&](std::initializer_list<std::string_view> fields) {
    for (const std::string_view field : fields) {
      ack += separator;
      ack += field;
    }
  };
  const std::tm now = fmt::gmtime(std::chrono::system_clock::to_time_t(content.time));
  add({own(5), own(6), own(3), own(4), fmt::format("{:%Y%m%d%H%M%S}+0000", now), ""});
  add({ack_type(message, content.type), content.control_id, own_or(11, "P"), own(kVersionField)});
  if (!own(kCharsetField).empty()) {
    add({"", "", "", "", "", own(kCharsetField)});
    if (!own(kCharsetField + 2).empty()) {
      add({"", own(kCharsetField + 2)});
    }
  }
  ack += "\rMSA";
  add({content.code, own(kControlIdField)});
  if (content.findings.empty()) {
    return ack += '\r';
  }
  add({as_field(describe(content.findings.front()), delimiters, kLongestText)});
  const auto errors = minor_version(message) >= 5 ? error_segments : error_repetitions;
  return ack + '\r' + errors(message, content.findings);
}

Fields salvage_header(std::string_view bytes) {
  std::string id;
  bytes = bytes.substr(0, 64 * kKiB);
  if (const auto start = bytes.find("MSH");
      start != std::string_view::npos && start + 3 < bytes.size() && can_delimit(bytes[start + 3])) {
    const std::string_view header = bytes.substr(start, bytes.find_first_of("\r\n", start) - start);
    int field = 0;
    for_each_piece(header, header[3], [&](std::string_view piece) {
      id = ++field == kControlIdField ? as_field(piece, Delimiters(), kLongestText) : id;
    });
  }
  return {Segments(share(fmt::format("MSH|^~\\&||||||||{}|P|2.5.1\r", id))), {}};
}

std::string readdress(const Bytes& reply, Fields& message) {
  Fields fields(Segments(reply), {});
  Segments& segments = fields.segments();
  for (SegmentId id = kHeader; id != kNoSegment; id = segments.next(id)) {
    if (segments.name(id) == name_of("MSA")) {
      fields.write_raw(id, {2}, message.raw(kHeader, {kControlIdField}));
    }
  }
  return *segments.bytes();
}

Ack read_ack(Fields& reply) {
  Segments& segments = reply.segments();
  Ack ack;
  for (SegmentId id = kHeader; id != kNoSegment; id = segments.next(id)) {
    if (segments.name(id) == name_of("MSA") && ack.code.empty()) {
      ack.code = ascii_upper(trim(reply.raw(id, {1, 1, 1})));
      ack.control_id = id_at(reply, id, 2);
      ack.text.insert(0, text_at(reply, id, 3));
    } else if (segments.name(id) == name_of("ERR")) {
      ack.text += (ack.text.empty() ? "" : "\n") + text_at(reply, id, 0);
    }
  }
  if (ack.code.size() != 2 || (ack.code[0] != 'A' && ack.code[0] != 'C') ||
      std::string_view("AER").find(ack.code[1]) == std::string_view::npos) {
    throw Fault(ack.code.empty() ? "it has no MSA-1" : "its MSA-1 is not an acknowledgement code");
  }
  return ack;
}

}  // namespace levity::hl7
