#pragma once

#include <cstdint>
#include <string_view>

#include "engine/format.hpp"
#include "parsers/hl7/delimiters.hpp"

namespace levity::hl7 {

/// A message's character set, and how it is known.
struct Encoding {
  enum class Basis : std::uint8_t { kStated, kUndeclared, kAscii, kUnknownName };

  /// UTF-8 unless stated, by the channel or by MSH-18.
  Charset charset;
  Basis basis = Basis::kStated;

  /// The channel's `charset:` comes first, then MSH-18, then the channel's `default_charset:`.
  static Encoding of(std::string_view header, const Delimiters& delimiters, const CharsetRules& rules);
};

}  // namespace levity::hl7
