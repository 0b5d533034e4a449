#include "parsers/csv/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <unordered_set>

#include "engine/fault.hpp"
#include "engine/support/json.hpp"
#include "engine/support/text.hpp"

namespace levity::csv {
namespace {

std::vector<std::string> names_in(const Row& row) {
  std::vector<std::string> names;
  std::unordered_set<std::string> seen;
  for (const Cell& cell : row.cells) {
    const std::string& name = names.emplace_back(without_padding(cell.text()));
    if (!name.empty() && !seen.insert(name).second) {
      throw Fault("the header has a name twice; give each column its own with `columns`", quote(name));
    }
  }
  while (!names.empty() && names.back().empty()) {
    names.pop_back();
  }
  return names;
}

}  // namespace

Dialect dialect_of(std::string_view content, const Settings& settings) {
  Dialect best{settings.separator.value_or(','), settings.quotes};
  if (settings.separator || !settings.has_header) {
    return best;
  }
  std::size_t most = 1;
  Row row;
  for (const char separator : kSeparators) {
    read_row(content, true, {separator, settings.quotes}, row);
    if (row.cells.size() > most && row.flaw == Row::Flaw::kNone) {
      most = row.cells.size();
      best.separator = separator;
    }
  }
  return best;
}

Header::Header(std::string_view content, const Settings& settings)
    : dialect(dialect_of(content, settings)), width(settings.columns.size()), names(settings.columns) {
  if (settings.has_header) {
    Row row;
    read_row(content, true, dialect, row);
    row.check();
    if (!names.empty() && (names.size() > row.cells.size() || names.size() < row.filled())) {
      throw Fault(fmt::format("`columns` names {}, but the header has {}", names.size(), row.cells.size()));
    }
    text = row.text;
    width = row.cells.size();
    names = names.empty() ? names_in(row) : names;
    spaced = width > 1 && std::all_of(row.cells.begin() + 1, row.cells.end(),
                                      [](const Cell& cell) { return cell.raw.starts_with(' '); });
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    keys.push_back(names[i].empty() ? "" : json_string(names[i]) + ':');
    names[i] = names[i].empty() ? fmt::format("column{}", i + 1) : names[i];
  }
}

std::string Header::text_of(const Cell& cell, bool trims) const {
  const std::string whole = cell.text();
  if (trims) {
    return std::string(without_padding(whole));
  }
  return whole.substr(spaced && !cell.quoted && whole.starts_with(' ') ? 1 : 0);
}

void Header::append_json(const Row& row, bool trims, std::string& out) const {
  row.check();
  if (row.cells.size() != width) {
    throw Fault(fmt::format("the row has {} cell{}, and {} has {}", row.cells.size(), row.cells.size() == 1 ? "" : "s",
                            text.empty() ? "`columns`" : "the header", width),
                row.cells.size() > width ? "a value that holds the separator needs quotes" : "");
  }
  if (!std::all_of(row.cells.begin() + std::ssize(names), row.cells.end(), std::mem_fn(&Cell::blank))) {
    throw Fault("the row has a value past the last column that has a name; name them all with `columns`");
  }
  out += '{';
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Cell& cell = row.cells[i];
    if (keys[i].empty() && cell.blank()) {
      continue;
    }
    if (out.back() != '{') {
      out += ',';
    }
    if (keys[i].empty()) {
      out += json_string(names[i]) + ':';
    }
    out += keys[i];
    if (trims || spaced || (cell.quoted && cell.inner.find('"') != std::string_view::npos)) {
      append_json_string(out, text_of(cell, trims));
    } else {
      append_json_string(out, cell.inner);
    }
  }
  out += '}';
}

}  // namespace levity::csv
