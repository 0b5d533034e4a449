#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace levity::csv {

/// A small table, held whole, as a person or a spreadsheet saved it. Its cells have no white space at either end.
struct Table {
  struct Line {
    /// Where it starts, from 1.
    std::size_t line = 1;
    std::vector<std::string> cells;
  };

  Line header;
  std::vector<Line> rows;

  /// Finds the separator (comma, semicolon, tab or bar) and the header, which is the first row that has all of
  /// `columns`. Throws Fault, with the line where it can.
  static Table read(std::string_view bytes, const std::vector<std::string>& columns);

  /// The index of a column, whatever its letter case. Throws Fault unless there is exactly one.
  std::size_t column(std::string_view name) const;
};

}  // namespace levity::csv
