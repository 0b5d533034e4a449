#pragma once

#include <string>
#include <string_view>

#include "engine/format.hpp"

namespace levity::text {

/// How a message that declares no character set spells its text: UTF-8 if it has a byte order mark, and otherwise as
/// the rules say.
struct Encoding {
  Charset charset;
  bool marked = false;

  bool operator==(const Encoding&) const = default;

  static Encoding of(std::string_view content, const CharsetRules& rules);

  /// The bytes without their mark. Where they are not UTF-8 as they stand, their text goes into `scratch`. Throws
  /// Fault.
  std::string_view decode(std::string_view content, std::string& scratch) const;
  /// With the mark, if it has one. Throws Fault for a character that the set lacks.
  std::string encode(std::string text) const;
};

/// For the splitter of such a format.
Splitter::Mark mark_for(const CharsetRules& rules);

}  // namespace levity::text
