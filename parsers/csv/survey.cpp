#include "parsers/csv/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "engine/fault.hpp"
#include "engine/support/pattern.hpp"
#include "engine/support/text.hpp"
#include "parsers/csv/header.hpp"
#include "parsers/text/lines.hpp"

namespace levity::csv {
namespace {

constexpr std::size_t kSampleRows = 200;

struct Line {
  Row row;
  std::size_t filled = 0;
  bool after_blank = false;

  std::size_t width() const { return row.cells.size(); }
};
using Lines = std::span<const Line>;

/// The first rows that are not blank, as one separator reads them.
struct Sample {
  Dialect dialect;
  std::vector<Line> lines = {};
  /// The most common number of cells above one, and how many rows have it.
  std::size_t width = 1;
  std::size_t regular = 0;

  bool read(std::string_view text, bool last) {
    std::map<std::size_t, std::size_t> counts;
    bool after_blank = false;
    for (Row row; !text.empty() && lines.size() < kSampleRows; text.remove_prefix(row.text.size())) {
      if (!read_row(text, last, dialect, row)) {
        return false;
      }
      if (!row.blank()) {
        lines.push_back({row, row.filled(), after_blank});
      }
      after_blank = row.blank();
      if (const std::size_t cells = row.cells.size(); cells > 1 && !after_blank && row.flaw == Row::Flaw::kNone) {
        // Of two that are as common, the one that gets there first wins, so a header outweighs one odd row.
        if (++counts[cells] > regular) {
          regular = counts[cells];
          width = cells;
        }
      }
    }
    const auto single = static_cast<std::size_t>(std::ranges::count(lines, 1U, &Line::width));
    if (single > std::max<std::size_t>(regular, 3) || (regular <= 1 && single > regular && lines.back().width() == 1)) {
      width = 1;
      regular = 0;
    }
    return last || lines.size() == kSampleRows;
  }
};

/// A number, a date or a time.
bool is_figure(const Cell& cell) {
  static const Pattern figure(R"(^\s*[-+<>=$€£]*\s?\d[-\d.,:/ T]*[%€]?$)");
  return figure.found_in(cell.inner);
}

/// Figures can head columns too, but then they are a series after a label, such as years.
bool looks_like_data(const Line& line) {
  std::vector<std::string_view> figures;
  for (const Cell& cell : line.row.cells) {
    if (is_figure(cell)) {
      figures.push_back(trim(cell.inner));
    }
  }
  const auto out_of_order = [](std::string_view a, std::string_view b) {
    const auto first = parse_integer(a);
    const auto second = parse_integer(b);
    return first && second ? *first != *second - 1
                           : a.size() != b.size() || a >= b || a.find('.') != std::string_view::npos;
  };
  const bool series = figures.size() > 1 && !is_figure(line.row.cells.front()) &&
                      std::ranges::adjacent_find(figures, out_of_order) == figures.end();
  return !figures.empty() && !series;
}

/// Whether a line has words in a column where all the rows below it have figures.
bool heads_figures(Lines lines) {
  for (std::size_t column = 0; lines.size() > 1 && column < lines.front().width(); ++column) {
    const auto figure = [&](const Line& line) { return column < line.width() && is_figure(line.row.cells[column]); };
    if (!lines.front().row.cells[column].blank() && std::ranges::all_of(lines.subspan(1), figure)) {
      return !looks_like_data(lines.front());
    }
  }
  return false;
}

/// How many lines are a title. A title has far fewer cells filled than the rows, or fewer and a blank line after it.
std::size_t count_titles(const Sample& sample) {
  const Lines lines = sample.lines;
  std::size_t fullest = 0;
  for (const Line& line : lines) {
    fullest = std::max(fullest, line.width() == sample.width ? line.filled : 0);
  }
  std::size_t titles = 0;
  std::size_t fullest_title = 0;
  for (std::size_t i = 0; i + 1 < lines.size() && lines[i].filled < fullest; ++i) {
    const Line& line = lines[i];
    const bool spans = line.width() == sample.width && !line.row.cells.back().blank();
    const bool sparse = !spans && (line.filled == 1 || line.filled * 2 < fullest);
    fullest_title = std::max(fullest_title, line.filled);
    const Line& next = lines[i + 1];
    if ((sparse && titles == i) || (next.after_blank && fullest_title < next.filled && !looks_like_data(next))) {
      titles = i + 1;
    }
  }
  return titles;
}

/// Whether a cell is spelled like all those below it, digit for digit and letter for letter, as ids are.
bool resembles_rows(Lines lines) {
  const auto kind = [](char c) { return std::pair(is_digit(c), is_letter(c)); };
  for (std::size_t column = 0; lines.size() > 1 && column < lines.front().width(); ++column) {
    const Cell& cell = lines.front().row.cells[column];
    const auto alike = [&](const Line& line) {
      return column < line.width() && std::ranges::equal(cell.inner, line.row.cells[column].inner, {}, kind, kind);
    };
    if (std::ranges::any_of(cell.inner, is_digit) && !is_figure(cell) && std::ranges::all_of(lines.subspan(1), alike)) {
      return true;
    }
  }
  return false;
}

/// Whether what was taken for a title could be the header and the first rows of the table.
bool may_be_table(Lines titles, Lines lines, std::size_t width) {
  constexpr std::size_t kLongestTitle = 20;
  std::size_t emptiest = width;
  for (const Line& line : lines.subspan(1)) {
    emptiest = std::min(emptiest, line.width() == width ? line.filled : width);
  }
  const auto count_filled = [&](std::size_t least) {
    return std::ranges::count_if(titles,
                                 [&](const Line& line) { return line.width() == width && line.filled >= least; });
  };
  return titles.size() > kLongestTitle ||
         (!heads_figures(lines) && (count_filled(2) > 1 || count_filled(emptiest) > 0));
}

/// One word above a column of figures may be a pending result, so it takes a second sign.
bool next_may_be_header(Lines lines) {
  if (lines.size() < 3 || lines[1].row.cells.front().blank() || !heads_figures(lines.subspan(1))) {
    return false;
  }
  const auto keyed = [](const Line& line) { return is_figure(line.row.cells.front()); };
  return lines[1].after_blank || lines[0].filled < lines[1].filled || std::ranges::all_of(lines.subspan(2), keyed);
}

/// Why the line after the titles may not be the header, or nothing. `width` is its number of cells.
std::string_view doubt_about(const Sample& sample, std::size_t titles, std::size_t width) {
  const Lines lines = Lines(sample.lines).subspan(titles);
  const Line& header = lines.front();
  if (looks_like_data(header) || resembles_rows(lines)) {
    return "it has a number, a date or an id";
  }
  if (may_be_table(Lines(sample.lines).first(titles), lines, sample.width)) {
    return "the lines above it could belong to the table";
  }
  if (next_may_be_header(lines)) {
    return "the next row could be, too";
  }
  if (width != sample.width && sample.regular > 1) {
    return "most rows have another number of cells";
  }
  if (titles > 0 && !header.after_blank && sample.width == 2 && header.row.cells.back().raw.starts_with(' ')) {
    return "the file may have one column, with the separator in its values";
  }
  return {};
}

/// Units have words where the rows have figures, and nothing where each row has its first value.
bool starts_with_units(Lines rows) {
  const auto keyless = [](const Line& line) { return line.row.cells.front().blank(); };
  return rows.size() > 2 && keyless(rows.front()) && std::ranges::none_of(rows.subspan(1), keyless) &&
         heads_figures(rows);
}

/// Some programs end only the header, or only the rows, with a separator.
std::string fitted(const Line& header, Lines rows, Dialect dialect) {
  const std::string_view bare = text::without_line_end(header.row.text);
  const std::string_view line_end = bare == header.row.text ? "\n" : header.row.text.substr(bare.size());
  const std::size_t width = rows.empty() ? header.width() : rows.front().width();
  const auto ends_blank = [&](const Line& line, std::size_t from) {
    return std::all_of(line.row.cells.begin() + static_cast<std::ptrdiff_t>(std::min(from, line.width())),
                       line.row.cells.end(), [](const Cell& cell) { return cell.blank(); });
  };
  const bool regular = std::ranges::all_of(
      rows, [&](const Line& line) { return line.width() == width && ends_blank(line, header.width()); });
  std::string text(bare);
  if (regular && width > header.width() && rows.size() > 1) {
    text.append(width - header.width(), dialect.separator);
  } else if (regular && width < header.width() && ends_blank(header, width)) {
    text.assign(bare.begin(), header.row.cells[width - 1].raw.end());
  }
  return text += line_end;
}

/// Where line `number` starts, or npos.
std::size_t start_of_line(std::string_view text, std::size_t number, bool last) {
  std::size_t at = 0;
  for (; number > 1 && at < text.size(); --number) {
    at = text::past_line_end(text, std::min(text.find_first_of("\r\n", at), text.size()), last);
  }
  return at < text.size() ? at : std::string_view::npos;
}

std::optional<Sample> best_sample(std::string_view text, bool last, const Settings& settings) {
  std::optional<Sample> best;
  for (const char separator :
       settings.separator ? std::span(&*settings.separator, 1) : std::span<const char>(kSeparators)) {
    Sample sample{{separator, settings.quotes}};
    if (!sample.read(text, last)) {
      return std::nullopt;
    }
    // Of two that fit as many rows the earlier holds, unless the header's quotes speak for the one with more cells.
    const bool quoted = !sample.lines.empty() && std::ranges::any_of(sample.lines.front().row.cells, &Cell::quoted);
    const bool better = !best || sample.regular > best->regular ||
                        (quoted && sample.regular == best->regular && sample.width >= best->width);
    if (better || (best->regular == 0 && separator == ',')) {
      best = std::move(sample);
    }
  }
  return best;
}

/// A row alone cannot show its separator again when it is read from the store, so any but the comma must be named.
std::optional<Survey> survey_without_header(std::string_view text, bool last, const Settings& settings) {
  const auto sample = best_sample(text, last, settings);
  if (!sample) {
    return std::nullopt;
  }
  const Dialect dialect = dialect_of(text, settings);
  if (sample->dialect.separator != dialect.separator && sample->width == settings.columns.size()) {
    throw Fault("the rows are not separated by commas; without a header, set `separator`");
  }
  return Survey{dialect, ""};
}

}  // namespace

bool looks_like_totals(const Row& row) {
  static const Pattern label(R"((?i)^((grand )?totals?|sum|summe|gesamt)\s*:?$)");
  const auto first = std::ranges::find_if_not(row.cells, &Cell::blank);
  const std::string_view text = first == row.cells.end() ? "" : trim(first->inner);
  return !text.empty() && std::string_view("TtSsGg").find(text[0]) != std::string_view::npos &&
         std::any_of(first + 1, row.cells.end(), is_figure) &&
         std::all_of(first + 1, row.cells.end(), [](const Cell& cell) { return cell.blank() || is_figure(cell); }) &&
         label.found_in(text);
}

std::optional<Survey> survey(std::string_view text, bool last, const Settings& settings) {
  if (text.substr(0, 2).find('\0') != std::string_view::npos) {
    throw Fault("this may be UTF-16 without a byte order mark", "save it as CSV UTF-8");
  }
  if (text.starts_with("PK\3\4") || text.starts_with("\xD0\xCF\x11\xE0")) {
    throw Fault("this is a workbook, not CSV", "save it as CSV UTF-8");
  }
  if (!settings.has_header) {
    return survey_without_header(text, last, settings);
  }
  const std::size_t from = settings.header_line ? start_of_line(text, *settings.header_line, last) : 0;
  if (from == std::string_view::npos && last && !text.empty()) {
    throw Fault("the file ends before the line that `header` names");
  }
  const auto sample = from == std::string_view::npos ? std::nullopt : best_sample(text.substr(from), last, settings);
  if (!sample || sample->lines.empty()) {
    return last ? std::optional(Survey{{}, "", 0, text.size()}) : std::nullopt;
  }
  const std::size_t titles = settings.header_line ? 0 : count_titles(*sample);
  const Lines lines = Lines(sample->lines).subspan(titles);
  const auto start = static_cast<std::size_t>(lines.front().row.text.begin() - text.begin());
  Survey found{sample->dialect, fitted(lines.front(), lines.subspan(1), sample->dialect),
               start,           start + lines.front().row.text.size(),
               titles > 0,      starts_with_units(lines.subspan(1))};

  const std::size_t line = 1 + text::count_line_ends(text.substr(0, start));
  Row header;
  read_row(found.header, true, found.dialect, header);
  if (const auto doubt = doubt_about(*sample, titles, header.cells.size()); !doubt.empty() && !settings.header_line) {
    throw Fault(
        fmt::format("line {0} may not be the header, because {1}; set `header: {0}`, another line, or "
                    "`header: none` with `columns`",
                    line, doubt));
  }
  if (dialect_of(found.header, settings).separator != found.dialect.separator) {
    throw Fault(fmt::format("the header in line {} and the rows point to different separators; set `separator`", line));
  }
  return found;
}

}  // namespace levity::csv
