#include "parsers/csv/splitter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/fault.hpp"
#include "parsers/csv/header.hpp"
#include "parsers/csv/survey.hpp"
#include "parsers/text/encoding.hpp"
#include "parsers/text/lines.hpp"

namespace levity::csv {
namespace {

class RowSplitter final : public Splitter {
 public:
  explicit RowSplitter(const Settings& settings) : settings_(settings) {}

  std::size_t take(std::string_view pending, bool last, RecordVisitor visit) override {
    std::string_view rest = pending;
    if (!begun_) {
      const auto found = survey(pending, last, settings_);
      if (!found) {
        return 0;
      }
      begin(*found, pending);
      rest.remove_prefix(found->end);
    }
    for (; !rest.empty() && read_row(rest, last, dialect_, row_); rest.remove_prefix(row_.text.size())) {
      const bool totals = looks_like_totals(row_) && only_blanks(rest.substr(row_.text.size()));
      if (totals && !last) {
        break;
      }
      if (!row_.blank() && !is_decoration() && !repeats_header()) {
        give(totals, visit);
      }
      const std::size_t lines = row_.text.find('"') == std::string_view::npos ? 1 : text::count_line_ends(row_.text);
      if (lines > 1) {
        check_swallowed();
      }
      line_ += lines;
    }
    return pending.size() - rest.size();
  }

 private:
  void begin(const Survey& found, std::string_view text) {
    begun_ = true;
    dialect_ = found.dialect;
    units_next_ = found.has_units;
    message_ = found.header;
    header_size_ = message_.size();
    read_row(text.substr(found.start, found.end - found.start), true, dialect_, row_);
    std::ranges::transform(row_.cells, std::back_inserter(names_),
                           [](const Cell& cell) { return std::string(cell.inner); });
    line_ += text::count_line_ends(text.substr(0, found.start));
    if (found.titled) {
      warnings.push_back(fmt::format("line {} is taken as the header, and what stands above it as a title", line_));
    }
    try {
      Header(message_, settings_);
    } catch (const Fault& fault) {
      throw Fault(fmt::format("line {}: {}", line_, fault.cause()), fault.detail());
    }
    line_ += text::count_line_ends(text.substr(found.start, found.end - found.start));
  }

  bool only_blanks(std::string_view text) const {
    return std::ranges::all_of(
        text, [this](char c) { return c == dialect_.separator || static_cast<unsigned char>(c) <= ' '; });
  }

  void give(bool totals, RecordVisitor visit) {
    const bool summary = (std::exchange(units_next_, false) || totals) && settings_.summary_rows != SummaryRows::kKeep;
    if (summary && settings_.summary_rows == SummaryRows::kSkip) {
      return;
    }
    const std::string_view flaw = totals ? "the last row looks like totals; set `summary_rows` to skip or keep"
                                         : "the first row looks like units; set `summary_rows` to skip or keep";
    ++rows_;
    message_.resize(header_size_);
    visit({message_ += row_.text, line_, {}, summary ? flaw : ""});
  }

  /// The line of dashes that database tools put under the header, and the byte that ends a file of DOS.
  bool is_decoration() const {
    const auto dashes = [](const Cell& cell) {
      return cell.inner.starts_with("--") && cell.inner.find_first_not_of('-') == std::string_view::npos;
    };
    return row_.text == "\x1A" || (rows_ == 0 && header_size_ > 0 && std::ranges::all_of(row_.cells, dashes));
  }

  /// Two stray quotes make valid CSV of the rows between them.
  void check_swallowed() {
    Row line;
    for (std::string_view rest = row_.text; !rest.empty(); rest.remove_prefix(line.text.size())) {
      read_row(rest, true, {dialect_.separator, false}, line);
      if (line.cells.size() != row_.cells.size() || line.cells.size() < 2) {
        return;
      }
    }
    if (!std::exchange(saw_swallowed_, true)) {
      warnings.push_back(fmt::format(
          "line {}: quotes join several lines that could each be a row; if they are, set `quotes: false`", line_));
    }
  }

  /// As in files that were joined, or in a report with pages. With one column it may as well be a value.
  bool repeats_header() {
    const auto same = [](const Cell& cell, const std::string& name) {
      return cell.inner == name ||
             (cell.inner.starts_with(kByteOrderMark) && cell.inner.find(name) != std::string_view::npos);
    };
    if (names_.size() < 2 || !std::ranges::equal(row_.cells, names_, same)) {
      return false;
    }
    if (!std::exchange(saw_repeat_, true)) {
      warnings.push_back(fmt::format("line {} repeats the header, and is passed over like any others that do", line_));
    }
    return true;
  }

  const Settings& settings_;
  bool begun_ = false;
  Dialect dialect_;
  /// The header, and after it the row in hand.
  std::string message_;
  std::size_t header_size_ = 0;
  std::vector<std::string> names_;
  std::size_t rows_ = 0;
  bool saw_swallowed_ = false;
  Row row_;
  std::size_t line_ = 1;
  bool units_next_ = false;
  bool saw_repeat_ = false;
};

}  // namespace

std::unique_ptr<Splitter> make_splitter(const Settings& settings, const CharsetRules& charsets) {
  auto splitter = std::make_unique<RowSplitter>(settings);
  splitter->mark = text::mark_for(charsets);
  splitter->listed = true;
  return splitter;
}

}  // namespace levity::csv
