#include "service/testing/wording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/support/charset.hpp"
#include "engine/support/text.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

constexpr std::size_t kLongestCharacter = 4;
/// Of a long text, this many bytes are shown, and this many of them before the difference.
constexpr std::size_t kWidest = 100;
constexpr std::size_t kLead = 40;
/// Nearer to the start than this, a difference needs no mark.
constexpr std::size_t kObvious = 12;

/// The first character, or the first byte if that starts none.
std::string_view first_character(std::string_view text) {
  for (std::size_t length = 1; length <= kLongestCharacter; ++length) {
    if (is_utf8(text.substr(0, length))) {
      return text.substr(0, length);
    }
  }
  return text.substr(0, 1);
}

bool is_unfit(std::string_view character) {
  return !is_utf8(character) || (character >= "\x7F" && character <= "\u00A0") || character == kByteOrderMark ||
         character == "\uFFFE" || character == "\uFFFF";
}

std::string excerpt(std::string_view text, std::size_t start) {
  const std::string_view shown = shorten(text.substr(start), kWidest);
  return (start > 0 ? "..." : "") + printable(shown) + (start + shown.size() < text.size() ? "..." : "");
}

}  // namespace

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view character = first_character(text);
    text.remove_prefix(character.size());
    if (!is_unfit(character)) {
      shown += character == "\t" ? "\\t" : character;
      continue;
    }
    for (const char byte : character) {
      shown += fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return one_line(shown);
}

Lines contrast(std::string_view expected, std::string_view actual) {
  const auto alike = static_cast<std::size_t>(std::ranges::mismatch(expected, actual).in1 - expected.begin());
  const std::size_t same = shorten(expected, alike).size();
  const std::size_t start = same < kWidest - kLead / 2 ? 0 : shorten(expected, same - kLead).size();
  Lines lines{"expected  " + excerpt(expected, start), "got       " + excerpt(actual, start)};
  if (same >= kObvious) {
    const auto column = std::ranges::count_if(excerpt(expected.substr(0, same), start), starts_character);
    lines.push_back(fmt::format("          {:{}}^", "", column));
  }
  return lines;
}

void add_section(Lines& lines, std::string title, const Lines& body) {
  lines.push_back(std::move(title));
  for (const std::string& line : body) {
    lines.push_back("  " + line);
  }
}

}  // namespace levity::cli
