#include "parsers/csv/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "engine/fault.hpp"
#include "engine/support/charset.hpp"
#include "parsers/csv/tokens.hpp"
#include "parsers/data/tree.hpp"
#include "parsers/text/lines.hpp"

namespace levity::csv {
namespace {

using Line = Table::Line;

/// The rows that are not blank, without the empty cells at their ends.
std::vector<Line> read_lines(std::string_view text, char separator) {
  std::vector<Line> lines;
  Row row;
  for (std::size_t number = 1; !text.empty(); number += text::count_line_ends(row.text)) {
    read_row(text, true, {separator}, row);
    text.remove_prefix(row.text.size());
    try {
      row.check();
    } catch (const Fault& fault) {
      throw Fault(fmt::format("line {}: {}", number, fault.cause()));
    }
    while (!row.cells.empty() && row.cells.back().blank()) {
      row.cells.pop_back();
    }
    if (!row.cells.empty()) {
      std::ranges::transform(row.cells, std::back_inserter(lines.emplace_back(number).cells),
                             [](const Cell& cell) { return std::string(without_padding(cell.text())); });
    }
  }
  return lines;
}

auto is_named(std::string_view name) {
  return [name](const std::string& cell) { return data::same_name(cell, name); };
}

std::optional<Table> table_of(std::vector<Line> rows, const std::vector<std::string>& columns) {
  const auto header = std::ranges::find_if(rows, [&](const Line& row) {
    const auto has = [&](const std::string& name) { return std::ranges::any_of(row.cells, is_named(name)); };
    return row.cells.size() >= 2 && std::ranges::all_of(columns, has);
  });
  if (header == rows.end()) {
    return std::nullopt;
  }
  return Table{std::move(*header), {std::make_move_iterator(header + 1), std::make_move_iterator(rows.end())}};
}

}  // namespace

Table Table::read(std::string_view bytes, const std::vector<std::string>& columns) {
  const std::string text = apply_byte_order_mark(bytes);
  if (!is_utf8(text)) {
    throw Fault("the file is not UTF-8", "save it as CSV UTF-8");
  }
  std::optional<Table> best;
  std::optional<Fault> fault;
  for (const char separator : kSeparators) {
    try {
      auto table = table_of(read_lines(text, separator), columns);
      const auto fits = [](const Table& each) {
        return std::ranges::count(each.rows, each.header.cells.size(),
                                  [](const Line& row) { return row.cells.size(); });
      };
      if (table && (!best || fits(*table) > fits(*best))) {
        best = std::move(table);
      }
    } catch (const Fault& unreadable) {
      fault = unreadable;
    }
  }
  if (!best) {
    throw Fault(fault.value_or(Fault(fmt::format("no row names the columns `{}`", fmt::join(columns, "` and `")))));
  }
  for (Line& row : best->rows) {
    if (row.cells.size() > best->header.cells.size()) {
      throw Fault(fmt::format("line {} has more cells than the header", row.line),
                  "put quotes around a value that holds the separator");
    }
    row.cells.resize(best->header.cells.size());
  }
  return std::move(*best);
}

std::size_t Table::column(std::string_view name) const {
  if (std::ranges::count_if(header.cells, is_named(name)) != 1) {
    throw Fault(fmt::format("line {} must name the column `{}` exactly once", header.line, name));
  }
  return static_cast<std::size_t>(std::ranges::find_if(header.cells, is_named(name)) - header.cells.begin());
}

}  // namespace levity::csv
