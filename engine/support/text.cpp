#include "engine/support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <charconv>
#include <cstring>
#include <numeric>

namespace levity {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 0; i < to.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i] ? 0 : 1);
      diagonal = row[i + 1];
      row[i + 1] = std::min({replaced, row[i] + 1, row[i + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

bool is_ascii(std::string_view text) {
  constexpr std::uint64_t kHighBits = 0x8080'8080'8080'8080;
  std::uint64_t bits = 0;
  for (std::uint64_t word = 0; text.size() >= sizeof(word); text.remove_prefix(sizeof(word))) {
    std::memcpy(&word, text.data(), sizeof(word));
    bits |= word;
  }
  for (const char c : text) {
    bits |= static_cast<unsigned char>(c);
  }
  return (bits & kHighBits) == 0;
}

bool all_digits(std::string_view text) { return std::ranges::all_of(text, is_digit); }

std::string ascii_upper(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    c = is_letter(c) ? static_cast<char>(c & ~0x20) : c;
  }
  return result;
}

std::string ascii_lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    c = is_letter(c) ? static_cast<char>(c | 0x20) : c;
  }
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

void for_each_piece(std::string_view text, char separator, FunctionRef<void(std::string_view)> visit) {
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    visit(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  visit(text);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) {
    return std::nullopt;
  }
  return number;
}

std::string to_hex(std::string_view bytes) { return boost::algorithm::hex_lower(std::string(bytes)); }

std::optional<std::string> from_hex(std::string_view digits) {
  if (digits.size() % 2 != 0 || digits.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos) {
    return std::nullopt;
  }
  return boost::algorithm::unhex(std::string(digits));
}

std::string_view shorten(std::string_view text, std::size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (static_cast<unsigned char>(text[bytes]) & 0xC0U) == 0x80) {
    --bytes;
  }
  return text.substr(0, bytes);
}

std::string quote(std::string_view text) {
  constexpr std::size_t kShown = 60;
  const std::string_view shown = shorten(text, kShown);
  return fmt::format("{:?}{}", shown, shown.size() < text.size() ? "..." : "");
}

std::string suggest(std::string_view name, const std::vector<std::string>& known) {
  const std::string wanted = ascii_lower(shorten(name, 100));
  const auto distance = [&](const std::string& other) { return edit_distance(wanted, ascii_lower(other)); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end()) {
    return "there are none here";
  }
  if (distance(*nearest) <= 1 + wanted.size() / 4) {
    return fmt::format("did you mean `{}`?", *nearest);
  }
  return fmt::format("choose from: {}", fmt::join(known, ", "));
}

}  // namespace levity
