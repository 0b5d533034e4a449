#include "parsers/hl7/encoding.hpp"

#include <string>
#include <vector>

#include "engine/support/text.hpp"

namespace levity::hl7 {
namespace {

/// MSH-18 is this piece of its segment.
constexpr std::size_t kCharsetPiece = 17;

std::vector<std::string_view> pieces_of(std::string_view text, Delimiter delimiter) {
  std::vector<std::string_view> pieces;
  for_each_piece(text, static_cast<char>(delimiter), [&](std::string_view piece) { pieces.push_back(trim(piece)); });
  return pieces;
}

/// MSH-18 may repeat. A later repetition is a set that escape sequences switch to, which then decides.
Encoding named_by(std::string_view field, const Delimiters& delimiters) {
  constexpr std::size_t kLongestField = 200;
  Encoding encoding{{}, Encoding::Basis::kUndeclared};
  for (const std::string_view name : pieces_of(field.substr(0, kLongestField), delimiters.repetition)) {
    if (name.empty() || name == "\"\"") {
      continue;
    }
    const auto charset = Charset::find(name);
    const bool ascii = charset && std::string_view(charset->name()) == "US-ASCII";
    const bool switched = charset && std::string_view(charset->name()).starts_with("ISO_2022");
    if (charset && !ascii && (encoding.basis != Encoding::Basis::kStated || switched)) {
      encoding = {*charset};
    } else if (encoding.basis == Encoding::Basis::kUndeclared) {
      encoding.basis = ascii ? Encoding::Basis::kAscii : Encoding::Basis::kUnknownName;
    }
  }
  return encoding;
}

Encoding declared_in(std::string_view header, const Delimiters& delimiters) {
  const auto pieces = pieces_of(header, delimiters.field);
  // A byte inside a character of an earlier field may look like a separator and push MSH-18 to the right. So each
  // later piece is tried too, and believed if reading the header in its set puts it in the right place.
  const bool may_be_shifted = !is_ascii(header) || header.find('\x1B') != std::string_view::npos;
  constexpr std::size_t kFarthestPiece = 100;
  for (std::size_t i = kCharsetPiece + 1; may_be_shifted && i < std::min(pieces.size(), kFarthestPiece); ++i) {
    if (const Encoding candidate = named_by(pieces[i], delimiters); candidate.charset.hides_delimiters()) {
      const std::string mask = candidate.charset.mask(header);
      const auto true_pieces = pieces_of(mask, delimiters.field);
      if (true_pieces.size() > kCharsetPiece && true_pieces[kCharsetPiece] == pieces[i]) {
        return candidate;
      }
    }
  }
  return named_by(pieces.size() > kCharsetPiece ? pieces[kCharsetPiece] : "", delimiters);
}

}  // namespace

Encoding Encoding::of(std::string_view header, const Delimiters& delimiters, const CharsetRules& rules) {
  if (rules.forced) {
    return {*rules.forced};
  }
  const Encoding declared = declared_in(header.substr(0, 64 * kKiB), delimiters);
  return declared.basis != Basis::kStated && rules.fallback ? Encoding{*rules.fallback} : declared;
}

}  // namespace levity::hl7
