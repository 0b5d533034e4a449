#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/support/function_ref.hpp"

namespace levity {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
inline bool is_letter(char c) { return is_upper(c) || (c >= 'a' && c <= 'z'); }
inline bool is_word(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

/// Whether a byte of UTF-8 is the first of its character.
inline bool starts_character(char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80; }

bool is_ascii(std::string_view text);
bool all_digits(std::string_view text);
std::string ascii_upper(std::string_view text);
std::string ascii_lower(std::string_view text);

/// Without ASCII white space at either end.
std::string_view trim(std::string_view text);

/// Calls `visit` for each piece between separators, empty ones included.
void for_each_piece(std::string_view text, char separator, FunctionRef<void(std::string_view)> visit);

/// The whole text as a number, if it is one.
std::optional<std::int64_t> parse_integer(std::string_view text);

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view digits);

/// At most `bytes` of UTF-8 text, cut between characters.
std::string_view shorten(std::string_view text, std::size_t bytes);

/// A value as an error shows it: in quotes, cut short, with control characters made visible.
std::string quote(std::string_view text);

/// "did you mean `x`?" for a name that is close to one of `known`; otherwise a list of them.
std::string suggest(std::string_view name, const std::vector<std::string>& known);

template <typename Map>
std::vector<std::string> keys_of(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) {
    keys.push_back(entry.first);
  }
  return keys;
}

}  // namespace levity
