#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/format.hpp"

namespace levity::http::server {

/// The `charset` of a request's Content-Type.
///
/// A stored message is read by its channel's rules alone. So where those would read a body otherwise than its sender
/// says, the body is converted before it is stored. In every other case it keeps its bytes.
///
/// Many clients say ISO-8859-1 or windows-1252 unasked, whatever they send, and any bytes pass for those. So these two
/// yield to bytes that are UTF-8, and to a set that the message itself names.
class BodyCharset {
 public:
  /// As if the request named none.
  BodyCharset() = default;
  /// Throws Refusal for a character set that is not known.
  BodyCharset(std::string_view content_type, const Format& format, const CharsetRules& rules);

  /// Converts what can be converted before the body is cut into messages. Throws Fault.
  Bytes convert_body(Bytes body, const Format& format, const CharsetRules& rules);
  /// Then converts each message, if it is of a format whose messages name their own character set. Throws Fault.
  Bytes convert_message(Bytes message, const Format& format, const CharsetRules& rules) const;

  /// As the request names it, if it does.
  const std::string& label() const { return label_; }

 private:
  std::string decode(std::string_view bytes) const;
  Bytes with_wide_mark(Bytes body) const;

  std::string label_;
  /// What the messages are in before `convert_message`, if that is known.
  std::optional<Charset> charset_;
  /// The label is one of the two that yield.
  bool doubtful_ = false;
};

}  // namespace levity::http::server
