#pragma once

#include <string>
#include <string_view>

#include "engine/format.hpp"

/// Between a document's bytes and its well-formed text.
namespace levity::xml {

struct Source {
  /// In UTF-8, without a byte order mark. Its declaration names the character set in which it is to go out.
  Bytes text;
  /// The bytes began with the mark of UTF-8.
  bool marked = false;
  /// The declaration was changed to UTF-8, because it named another set than the bytes were in, or UTF-16 or UTF-32.
  bool relabelled = false;
  std::string warning = {};
};

/// The character set is that of the byte order mark, the forced one, the declared one, or the fallback, in this order.
/// Throws Fault unless the content is a well-formed document within the limits, with no DOCTYPE.
Source read_source(const Bytes& content, const CharsetRules& rules);

/// Throws Fault likewise.
void check_text(std::string_view text);

/// The bytes of text in the character set that it declares. If that cannot be, they are UTF-8, and declare it.
std::string encode(std::string text);

/// Whether bytes that start so are UTF-16 or UTF-32.
bool is_wide(std::string_view bytes);

}  // namespace levity::xml
