#include "parsers/csv/table.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "engine/fault.hpp"
#include "engine/support/charset.hpp"
#include "engine/support/text.hpp"

namespace levity::csv {
namespace {

constexpr unsigned char kOptions = CSV_REPALL_NL | CSV_STRICT_FINI | CSV_APPEND_NULL;

Fault unclosed_quote(const Row& row) { return Fault(fmt::format("line {}: a quote is never closed", row.line)); }

/// Gathers what libcsv reports.
struct Collector {
  std::vector<Row> rows;
  Row row;
  std::size_t line = 1;

  static void cell(void* text, std::size_t size, void* self) {
    static_cast<Collector*>(self)->row.cells.emplace_back(static_cast<const char*>(text), size);
  }

  static void end_row(int /*terminator*/, void* self) {
    Collector& collector = *static_cast<Collector*>(self);
    Row row = std::exchange(collector.row, {collector.line + 1, {}});
    while (!row.cells.empty() && row.cells.back().empty()) {
      row.cells.pop_back();
    }
    if (!row.cells.empty()) {
      collector.rows.push_back(std::move(row));
    }
  }
};

/// Without white space at either end, nor the no-break spaces that come with text pasted from the web.
std::string_view without_padding(std::string_view cell) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  for (cell = trim(cell); cell.starts_with(kNoBreakSpace); cell = trim(cell)) {
    cell.remove_prefix(kNoBreakSpace.size());
  }
  for (; cell.ends_with(kNoBreakSpace); cell = trim(cell)) {
    cell.remove_suffix(kNoBreakSpace.size());
  }
  return cell;
}

/// Column names match whatever their case, and with spaces, hyphens and underscores alike.
std::string column_key(std::string_view name) {
  std::string key = ascii_lower(without_padding(name));
  std::ranges::replace_if(key, [](char c) { return c == '_' || c == '-'; }, ' ');
  return key;
}

std::ptrdiff_t count_named(const Row& row, std::string_view name) {
  return std::ranges::count(row.cells, column_key(name), column_key);
}

std::optional<Table> table_of(std::vector<Row> rows, const std::vector<std::string>& columns) {
  const auto header = std::ranges::find_if(rows, [&](const Row& row) {
    return row.cells.size() >= 2 &&
           std::ranges::all_of(columns, [&](const std::string& name) { return count_named(row, name) > 0; });
  });
  if (header == rows.end()) {
    return std::nullopt;
  }
  return Table{std::move(*header), {std::make_move_iterator(header + 1), std::make_move_iterator(rows.end())}};
}

}  // namespace

std::vector<Row> read_rows(std::string_view text, char separator) {
  csv_parser parser{};
  csv_init(&parser, kOptions);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> cleanup(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  Collector collector;
  // A line at a time, so that each row knows where it starts.
  for (; !text.empty(); ++collector.line) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size() - 1);
    const std::size_t length = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    // A cell that spans lines must be quoted properly, or one stray quote would swallow the rows up to the next.
    csv_set_opts(&parser, collector.row.line < collector.line ? kOptions | CSV_STRICT : kOptions);
    if (csv_parse(&parser, text.data(), length, Collector::cell, Collector::end_row, &collector) != length) {
      throw unclosed_quote(collector.row);
    }
    text.remove_prefix(length);
  }
  // With the flag that makes it strict at the end, libcsv also needs to be strict.
  csv_set_opts(&parser, kOptions | CSV_STRICT);
  if (csv_fini(&parser, Collector::cell, Collector::end_row, &collector) != 0) {
    throw unclosed_quote(collector.row);
  }
  return std::move(collector.rows);
}

Table Table::read(std::string bytes, const std::vector<std::string>& columns) {
  const std::string text = apply_byte_order_mark(std::move(bytes));
  if (!is_utf8(text)) {
    throw Fault("the file is not UTF-8", "save it as CSV UTF-8");
  }
  std::optional<Table> best;
  std::optional<Fault> fault;
  for (const char separator : {',', ';', '\t', '|'}) {
    try {
      auto table = table_of(read_rows(text, separator), columns);
      const auto fits = [](const Table& each) {
        return std::ranges::count(each.rows, each.header.cells.size(), [](const Row& row) { return row.cells.size(); });
      };
      if (table && (!best || fits(*table) > fits(*best))) {
        best = std::move(table);
      }
    } catch (const Fault& unreadable) {
      fault = fault.value_or(unreadable);
    }
  }
  if (!best) {
    throw Fault(fault.value_or(Fault(fmt::format("no row names the columns `{}`", fmt::join(columns, "` and `")))));
  }
  for (Row& row : best->rows) {
    if (row.cells.size() > best->header.cells.size()) {
      throw Fault(fmt::format("line {} has more cells than the header", row.line),
                  "put quotes around a value that holds the separator");
    }
    row.cells.resize(best->header.cells.size());
    for (std::string& cell : row.cells) {
      cell = std::string(without_padding(cell));
    }
  }
  return std::move(*best);
}

std::size_t Table::column(std::string_view name) const {
  if (count_named(header, name) != 1) {
    throw Fault(fmt::format("line {} must name the column `{}` exactly once", header.line, name));
  }
  return static_cast<std::size_t>(std::ranges::find(header.cells, column_key(name), column_key) - header.cells.begin());
}

}  // namespace levity::csv
