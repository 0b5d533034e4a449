#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace levity::csv {

struct Row {
  /// Where it starts, from 1.
  std::size_t line = 1;
  std::vector<std::string> cells;
};

/// The rows of UTF-8 text that are not blank. Spaces around an unquoted cell are dropped, and a stray quote is text.
/// Throws Fault for a quote that is never closed.
std::vector<Row> read_rows(std::string_view text, char separator);

/// A small table, held whole, as a person or a spreadsheet saved it. Its cells have no white space at either end.
struct Table {
  Row header;
  std::vector<Row> rows;

  /// Finds the separator (comma, semicolon, tab or bar) and the header, which is the first row that has all of
  /// `columns`. Throws Fault, with the line where it can.
  static Table read(std::string bytes, const std::vector<std::string>& columns);

  /// The index of a column, whatever its letter case. Throws Fault unless there is exactly one.
  std::size_t column(std::string_view name) const;
};

}  // namespace levity::csv
