#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "parsers/csv/tokens.hpp"

namespace levity::csv {

struct Writer {
  Dialect dialect;
  std::string_view line_end;
  /// A cell that a spreadsheet would run as a formula gets an apostrophe before it.
  bool guards_formulas = true;

  /// These throw Fault for text that needs quotes where there are none.
  void append_cell(std::string& out, std::string_view text) const;
  void append_row(std::string& out, const std::vector<std::string>& cells) const;
};

}  // namespace levity::csv
