#include "adapters/http/server/body_charset.hpp"

#include <fmt/format.h>

#include <utility>

#include "adapters/http/server/request.hpp"
#include "engine/support/text.hpp"
#include "parsers/hl7/fields.hpp"
#include "parsers/xml/source.hpp"

namespace levity::http::server {
namespace {

constexpr std::string_view kLittleEndian = "\xFF\xFE";
constexpr std::string_view kBigEndian = "\xFE\xFF";

/// In small letters.
std::string charset_in(std::string_view content_type) {
  std::string name;
  for_each_piece(content_type, ';', [&](std::string_view parameter) {
    const std::size_t mark = parameter.find('=');
    if (mark != std::string_view::npos && ascii_lower(trim(parameter.substr(0, mark))) == "charset") {
      name = ascii_lower(trim(parameter.substr(mark + 1)));
      std::erase(name, '"');
    }
  });
  return name;
}

bool has_mark(std::string_view bytes) {
  return bytes.starts_with(kByteOrderMark) || bytes.starts_with(kLittleEndian) || bytes.starts_with(kBigEndian);
}

/// Whether the bytes read the same in every character set. ISO-2022 shifts to other letters with an escape.
bool is_plain(std::string_view bytes) { return is_ascii(bytes) && bytes.find('\x1B') == std::string_view::npos; }

bool declares_encoding(std::string_view xml) {
  return xml.starts_with("<?xml") && xml.substr(0, xml.find("?>")).find("encoding") != std::string_view::npos;
}

bool is_wide(std::string_view label) { return label == "utf-16" || label == "utf-16le" || label == "utf-16be"; }

/// Whether a message of HL7 or XML names a character set that can stand. UTF-8 cannot, if the bytes are not that.
bool names_its_own(const Bytes& message, const Format& format) {
  if (format.name() == "hl7") {
    return hl7::Fields(hl7::Segments(message), CharsetRules()).encoding().charset != Charset();
  }
  try {
    return declares_encoding(*message) && !xml::read_source(message, {}).relabelled;
  } catch (const Fault&) {
    return false;
  }
}

}  // namespace

BodyCharset::BodyCharset(std::string_view content_type, const Format& format, const CharsetRules& rules)
    : label_(rules.forced || format.name() == "bytes" ? "" : charset_in(content_type)) {
  if (label_.empty() || is_wide(label_)) {
    return;
  }
  charset_ = label_ == "utf-8" ? Charset() : Charset::find(label_);
  if (!charset_) {
    throw Refusal(kUnsupportedType, "the Content-Type names a character set that is not known", quote(label_));
  }
  if (charset_ == Charset()) {
    return;
  }
  static const Charset latin = Charset::named("ISO-8859-1");
  static const Charset windows = Charset::named("windows-1252");
  doubtful_ = charset_ == latin || charset_ == windows;
  // As browsers do. The two differ only where ISO-8859-1 has control characters, in place of `€` and curved quotes.
  if (doubtful_ && rules.fallback != charset_) {
    charset_ = windows;
  }
}

std::string BodyCharset::decode(std::string_view bytes) const {
  const Charset charset = charset_.value_or(Charset());
  std::optional<std::string> text = charset.decode(bytes);
  if (!text) {
    throw Fault(fmt::format("the Content-Type says {}, but the bytes are not that", charset.name()));
  }
  return std::move(*text);
}

Bytes BodyCharset::with_wide_mark(Bytes body) const {
  if (!is_wide(label_) || has_mark(*body)) {
    return body;
  }
  const bool big = label_ == "utf-16be" || (label_ == "utf-16" && body->starts_with('\0'));
  return share(std::string(big ? kBigEndian : kLittleEndian) + *body);
}

Bytes BodyCharset::convert_body(Bytes body, const Format& format, const CharsetRules& rules) {
  body = with_wide_mark(std::move(body));
  if (format.name() == "hl7" && has_mark(*body) && !body->starts_with(kByteOrderMark)) {
    charset_ = Charset();
    return share(apply_byte_order_mark(*body));
  }
  if (has_mark(*body) || is_plain(*body) || (doubtful_ && is_utf8(*body))) {
    charset_.reset();
  }
  if (!charset_ || format.name() == "hl7" || format.name() == "xml" || rules.fallback == charset_) {
    return body;
  }
  const bool reads_utf8 = format.splitter(rules)->mark == Splitter::Mark::kApply;
  if (reads_utf8 && charset_ == Charset()) {
    return body;
  }
  return share(std::string(kByteOrderMark) + decode(*body));
}

Bytes BodyCharset::convert_message(Bytes message, const Format& format, const CharsetRules& rules) const {
  if (!charset_ || (format.name() != "hl7" && format.name() != "xml") || is_plain(*message)) {
    return message;
  }
  if (doubtful_ && (is_utf8(*message) || names_its_own(message, format))) {
    return message;
  }
  if (format.name() == "xml" && declares_encoding(*message)) {
    return share(xml::encode(decode(*message)));
  }
  const Charset wanted = format.name() == "xml" ? rules.fallback.value_or(Charset())
                                                : hl7::Fields(hl7::Segments(message), rules).encoding().charset;
  const std::string text = decode(*message);
  if (wanted == charset_) {
    return message;
  }
  std::optional<std::string> bytes = wanted.encode(text);
  if (!bytes) {
    throw Fault(fmt::format("the message is to be read as {}, which lacks one of its characters", wanted.name()));
  }
  return share(std::move(*bytes));
}

}  // namespace levity::http::server
