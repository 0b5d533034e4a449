#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "parsers/csv/settings.hpp"
#include "parsers/csv/tokens.hpp"

namespace levity::csv {

/// A message is its file's header and one row, and the header alone says how the row is read.
struct Header {
  /// With its line end. Empty under `header: none`.
  std::string text;
  Dialect dialect;
  /// How many cells a row has. Those past the last name must be blank.
  std::size_t width = 0;
  std::vector<std::string> names;
  /// Each name as it starts a member in JSON. Empty for a column that has no name of its own.
  std::vector<std::string> keys;
  /// A space follows each separator, and is not part of the cell.
  bool spaced = false;

  /// Reads the header at the front of UTF-8 text. Throws Fault.
  Header(std::string_view content, const Settings& settings);

  /// Throws Fault if the row does not fit.
  void append_json(const Row& row, bool trims, std::string& out) const;
  std::string text_of(const Cell& cell, bool trims) const;
};

/// The configured separator, or else the one that gives the first row most cells.
Dialect dialect_of(std::string_view content, const Settings& settings);

}  // namespace levity::csv
