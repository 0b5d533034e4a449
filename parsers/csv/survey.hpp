#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parsers/csv/settings.hpp"
#include "parsers/csv/tokens.hpp"

namespace levity::csv {

/// What the first rows of a file tell about it.
struct Survey {
  Dialect dialect;
  /// With its line end, and with as many separators at its end as the rows have. Empty if the file has no rows.
  std::string header;
  /// Where the header starts and ends in the file.
  std::size_t start = 0;
  std::size_t end = 0;
  /// Something stands above the header.
  bool titled = false;
  /// The row under the header seems to give the columns' units.
  bool has_units = false;
};

/// Whether it has a label such as "Total", and otherwise only figures.
bool looks_like_totals(const Row& row);

/// Finds the separator and the header. Gives nothing if that takes more text, and this is not the `last`. Where it
/// would have to guess, it throws Fault, which names the option that settles the matter.
std::optional<Survey> survey(std::string_view text, bool last, const Settings& settings);

}  // namespace levity::csv
