#pragma once

#include <cstddef>
#include <string_view>

namespace levity::hl7 {

/// A delimiter's byte, or kAbsent if the message does not declare it.
using Delimiter = int;
constexpr Delimiter kAbsent = 256;

/// What MSH-1 and MSH-2 declare. By default, the standard ones.
struct Delimiters {
  Delimiter field = '|';
  Delimiter component = '^';
  Delimiter repetition = '~';
  Delimiter escape = '\\';
  Delimiter subcomponent = '&';
  Delimiter truncation = kAbsent;

  bool operator==(const Delimiters&) const = default;

  /// From an MSH, FHS or BHS segment. Throws Fault.
  static Delimiters declared_by(std::string_view header);

  /// The length of the header's name and declaration: 8 for `MSH|^~\&`.
  std::size_t declaration_length() const;

  bool separates(char c) const { return c == field || c == component || c == repetition || c == subcomponent; }
};

inline std::size_t find(std::string_view text, Delimiter delimiter, std::size_t from = 0) {
  return delimiter == kAbsent ? std::string_view::npos : text.find(static_cast<char>(delimiter), from);
}

/// Whether a byte may be declared as a delimiter.
bool can_delimit(char c);

}  // namespace levity::hl7
