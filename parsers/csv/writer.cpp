#include "parsers/csv/writer.hpp"

#include <algorithm>

#include "engine/fault.hpp"
#include "engine/support/pattern.hpp"
#include "engine/support/text.hpp"

namespace levity::csv {
namespace {

bool is_formula(std::string_view text) {
  static const Pattern number(R"(^[-+]((\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?)?$)");
  text = trim(text);
  return !text.empty() && std::string_view("=+-@").find(text.front()) != std::string_view::npos &&
         !number.found_in(text);
}

}  // namespace

void Writer::append_cell(std::string& out, std::string_view text) const {
  const auto ends_cell = [this](char c) { return c == dialect.separator || c == '\r' || c == '\n'; };
  // The other separators are quoted too, because the reader may have to guess which one the file uses.
  const auto needs_quotes = [&](char c) { return ends_cell(c) || c == '"' || std::ranges::count(kSeparators, c) > 0; };
  if (!dialect.quotes && std::ranges::any_of(text, ends_cell)) {
    throw Fault("a value holds the separator or a line end, and `quotes` is false", quote(text));
  }
  const bool quoted = dialect.quotes && (std::ranges::any_of(text, needs_quotes) || trim(text).size() != text.size());
  out += quoted ? "\"" : "";
  out += guards_formulas && is_formula(text) ? "'" : "";
  if (!quoted) {
    out += text;
    return;
  }
  for (const char c : text) {
    out.append(c == '"' ? 2 : 1, c);
  }
  out += '"';
}

void Writer::append_row(std::string& out, const std::vector<std::string>& cells) const {
  for (const std::string& cell : cells) {
    out.append(&cell == cells.data() ? 0 : 1, dialect.separator);
    append_cell(out, cell);
  }
  out += dialect.quotes && cells.size() == 1 && cells.front().empty() ? "\"\"" : "";
  out += line_end;
}

}  // namespace levity::csv
