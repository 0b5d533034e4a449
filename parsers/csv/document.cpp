#include "parsers/csv/document.hpp"

#include <algorithm>
#include <unordered_map>

#include "engine/fault.hpp"
#include "parsers/data/rows.hpp"
#include "parsers/text/lines.hpp"

namespace levity::csv {
namespace {

Bytes json_of(const Layout& layout, std::string_view rows) {
  constexpr std::size_t kMarksInCell = 8;
  const Header& header = layout.header;
  std::string json;
  json.reserve(header.text.size() + rows.size() + header.width * kMarksInCell);
  Row row;
  row.cells.reserve(header.width);
  std::size_t count = 0;
  for (; !rows.empty(); rows.remove_prefix(row.text.size())) {
    read_row(rows, true, header.dialect, row);
    if (!text::without_line_end(row.text).empty()) {
      header.append_json(row, layout.settings->trim, json += count++ == 0 ? "" : ",");
    }
  }
  return share(count == 1 ? std::move(json) : '[' + json + ']');
}

std::vector<std::string> columns_of(const std::vector<TextPairs>& rows, std::vector<std::string> columns = {}) {
  for (const TextPairs& row : rows) {
    data::add_columns(columns, row);
  }
  return columns;
}

}  // namespace

CsvDocument::CsvDocument(Bytes content, const Bytes& json, std::shared_ptr<const Layout>&& layout)
    : DataDocument(content, json), layout_(std::move(layout)), original_(std::move(content)) {}

CsvDocument::CsvDocument(Bytes content, std::shared_ptr<const Layout> layout, std::string_view rows)
    : CsvDocument(std::move(content), json_of(*layout, rows), std::move(layout)) {}

Writer CsvDocument::writer_for(const Header& header) const {
  const std::string_view own = std::string_view(header.text).substr(text::without_line_end(header.text).size());
  return {header.dialect, own.empty() ? layout_->settings->line_end : own, layout_->settings->guards_formulas};
}

std::string CsvDocument::write_row(const std::vector<std::string>& names, std::vector<std::string> cells) const {
  const Header& header = layout_->header;
  const Writer writer = writer_for(header);
  std::string scratch;
  Row old;
  read_row(layout_->encoding.decode(*original_, scratch).substr(header.text.size()), true, header.dialect, old);
  cells.resize(names == header.names ? header.width : cells.size());
  std::unordered_map<std::string_view, std::size_t> positions;
  for (std::size_t i = 0; i < std::min(old.cells.size(), header.names.size()); ++i) {
    positions.emplace(header.names[i], i);
  }
  std::string out;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const auto was = i < names.size() ? positions.find(names[i]) : positions.end();
    out.append(i == 0 ? 0 : 1, header.dialect.separator);
    if (was != positions.end() && header.text_of(old.cells[was->second], layout_->settings->trim) == cells[i]) {
      out += old.cells[was->second].raw;
    } else {
      writer.append_cell(out, cells[i]);
    }
  }
  return out += writer.line_end;
}

std::string CsvDocument::write() {
  const Header& header = layout_->header;
  const Writer writer = writer_for(header);
  std::vector<TextPairs> rows = data::rows_of(tree(), base());
  // Without a header a column is known by its place, so one that is deleted stays, empty.
  const bool keeps_header = rows.empty() || !layout_->settings->has_header;
  const std::vector<std::string> names = columns_of(rows, keeps_header ? header.names : std::vector<std::string>());
  std::string out;
  if (names == header.names || keeps_header) {
    out = header.text;
  } else {
    writer.append_row(out, names);
  }
  for (TextPairs& row : rows) {
    std::vector<std::string> cells = data::cells_under(names, std::move(row), data::Others::kDrop);
    if (rows.size() == 1) {
      out += write_row(names, std::move(cells));
    } else {
      cells.resize(names == header.names ? header.width : cells.size());
      writer.append_row(out, cells);
    }
  }
  return layout_->encoding.encode(std::move(out));
}

Header CsvDocument::header_in(std::string_view start) const {
  Settings settings = *layout_->settings;
  settings.columns = {};
  const auto encoding = text::Encoding::of(start, {layout_->encoding.charset, {}});
  // Only the header is decoded, because `start` may end inside a character.
  Row row;
  start.remove_prefix(encoding.marked ? kByteOrderMark.size() : 0);
  read_row(start, true, dialect_of(start, settings), row);
  std::string scratch;
  return {encoding.decode(row.text, scratch), settings};
}

std::string CsvDocument::own_heading(std::string_view content) const {
  const bool rewritten = changed() && layout_->settings->has_header;
  return layout_->encoding.encode(rewritten ? header_in(content).text : layout_->header.text);
}

std::string CsvDocument::heading(std::string_view so_far) {
  if (std::string own = own_heading(*bytes()); so_far.empty() || own == so_far || !layout_->settings->has_header) {
    return own;
  }
  const Header header = header_in(so_far);
  std::string text;
  writer_for(header).append_row(text, columns_of(data::rows_of(tree(), base()), header.names));
  return layout_->encoding.encode(std::move(text));
}

std::string CsvDocument::entry(std::string_view start) {
  const Bytes content = bytes();
  const std::string own = own_heading(*content);
  std::string rows;
  if (start.starts_with(own) || !layout_->settings->has_header) {
    rows = content->substr(own.size());
    const bool ended = rows.empty() || rows.ends_with('\n') || rows.ends_with('\r');
    return rows += ended ? "" : writer_for(layout_->header).line_end;
  }
  const Header header = header_in(start);
  for (TextPairs& row : data::rows_of(tree(), base())) {
    std::vector<std::string> cells = data::cells_under(header.names, std::move(row), data::Others::kRefuseUnlessEmpty);
    cells.resize(header.width);
    writer_for(header).append_row(rows, cells);
  }
  return text::Encoding{layout_->encoding.charset}.encode(std::move(rows));
}

}  // namespace levity::csv
