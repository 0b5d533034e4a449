#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// The one tokeniser, for headers and rows and for finding where a row ends.
namespace levity::csv {

/// The separators that are found unasked. Where they do equally well the earlier wins, since text holds it less often.
constexpr std::array kSeparators{'\t', ';', '|', ','};

struct Dialect {
  char separator = ',';
  bool quotes = true;
};

struct Cell {
  /// As it is spelled, between the separators.
  std::string_view raw;
  /// Without its quotes, but with those inside it still doubled.
  std::string_view inner;
  bool quoted = false;

  std::string text() const;
  bool blank() const;
};

struct Row {
  enum class Flaw : std::uint8_t { kNone, kOpenQuote, kLoneQuote, kTooWide };

  std::vector<Cell> cells;
  /// With its line end.
  std::string_view text;
  Flaw flaw = Flaw::kNone;

  /// How many cells are not blank.
  std::size_t filled() const;
  bool blank() const;
  /// Throws Fault if it has a flaw.
  void check() const;
};

/// Reads the row at the front of `text`. Returns false if that takes more text, and this is not the `last`.
///
/// A quote that does not open a cell is text. After one that is never closed, the row ends with its line, so that it
/// does not swallow the rows that follow.
bool read_row(std::string_view text, bool last, Dialect dialect, Row& row);

/// Without white space at either end, nor the no-break spaces that come with text pasted from the web.
std::string_view without_padding(std::string_view text);

}  // namespace levity::csv
