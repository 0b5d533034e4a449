#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/support/charset.hpp"

namespace levity::csv {

enum class SummaryRows : std::uint8_t { kFail, kSkip, kKeep };

/// The options of the format `csv`.
struct Settings {
  std::optional<char> separator;
  bool quotes = true;
  bool has_header = true;
  std::optional<std::size_t> header_line = {};
  std::vector<std::string> columns = {};
  bool trim = false;
  SummaryRows summary_rows = SummaryRows::kFail;
  std::optional<Charset> charset = {};

  std::string line_end = "\n";
  bool byte_order_mark = false;
  bool guards_formulas = true;
};

}  // namespace levity::csv
