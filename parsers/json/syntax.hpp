#pragma once

#include <string>
#include <string_view>

/// JSON as text. Values are found where they stand, so numbers, key order and layout stay as they are.
namespace levity::json {

constexpr std::size_t kDeepest = 500;

/// Throws Fault, with the line and column, unless the text is one JSON value in UTF-8.
void validate(std::string_view text);

inline bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

inline std::size_t skip_space(std::string_view text, std::size_t at) {
  while (at < text.size() && is_space(text[at])) {
    ++at;
  }
  return at;
}

/// Just past the value that starts at `at`, or npos if a string or a bracket is still open at the end. It only counts
/// brackets, so the text need not be valid.
std::size_t end_of_value(std::string_view text, std::size_t at);

/// The rest take valid JSON.
std::string decode_string(std::string_view quoted);

/// With no white space if `indent` is zero, and otherwise a member or item a line.
void append_formatted(std::string& out, std::string_view text, std::size_t indent = 0);

}  // namespace levity::json
