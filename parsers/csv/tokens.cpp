#include "parsers/csv/tokens.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "engine/fault.hpp"
#include "engine/support/bytes.hpp"
#include "engine/support/text.hpp"
#include "parsers/text/lines.hpp"

namespace levity::csv {
namespace {

constexpr auto kNowhere = std::string_view::npos;
/// How far a closing quote is sought, so that one stray quote does not make a whole file pending.
constexpr std::size_t kLongestCell = 16 * kMiB;

constexpr std::size_t kMostCells = 100'000;

class Tokeniser {
 public:
  Tokeniser(std::string_view text, bool last, Dialect dialect, Row& row)
      : text_(text), last_(last), dialect_(dialect), row_(row) {}

  bool run() {
    row_.cells.clear();
    row_.flaw = Row::Flaw::kNone;
    for (std::size_t start = 0;;) {
      const std::size_t open = past_spaces(start);
      const bool quoted = dialect_.quotes && open < text_.size() && text_[open] == '"';
      const std::size_t end = quoted ? take_quoted(start, open) : take_plain(start);
      if (end == kNowhere) {
        return false;
      }
      if (end == text_.size() || text_[end] != dialect_.separator) {
        const std::size_t length = text::past_line_end(text_, end, last_);
        row_.text = text_.substr(0, length);
        return length != kNowhere;
      }
      if (row_.cells.size() == kMostCells) {
        row_.flaw = Row::Flaw::kTooWide;
        row_.cells.pop_back();
      }
      start = end + 1;
    }
  }

 private:
  bool ends_cell(char c) const { return c == dialect_.separator || (c <= '\r' && (c == '\n' || c == '\r')); }

  std::size_t past_spaces(std::size_t at) const {
    while (at < text_.size() && text_[at] == ' ' && dialect_.separator != ' ') {
      ++at;
    }
    return at;
  }

  /// These two add a cell and return where it ends, or kNowhere if that takes more text.
  std::size_t take_plain(std::size_t start) {
    const char* end = text_.begin() + start;
    while (end != text_.end() && !ends_cell(*end)) {
      ++end;
    }
    const std::string_view raw(text_.begin() + start, end);
    row_.cells.emplace_back(raw, raw);
    return start + raw.size();
  }

  std::size_t take_quoted(std::size_t start, std::size_t open) {
    const std::string_view reach = text_.substr(0, open + kLongestCell);
    std::size_t close = reach.find('"', open + 1);
    while (close != kNowhere && text_.substr(close).starts_with("\"\"")) {
      close = reach.find('"', close + 2);
    }
    if (close == kNowhere && !last_ && reach.size() == text_.size()) {
      return kNowhere;
    }
    if (close != kNowhere) {
      if (const std::size_t end = past_spaces(close + 1); end == text_.size() || ends_cell(text_[end])) {
        row_.cells.push_back({text_.substr(start, end - start), text_.substr(open + 1, close - open - 1), true});
        return end;
      }
    }
    // `"Big" Joe` is text. All else that starts with a quote was meant to be quoted.
    const std::size_t end = take_plain(start);
    if (close == kNowhere || close > end) {
      row_.flaw = Row::Flaw::kOpenQuote;
    } else if (trim(row_.cells.back().raw).ends_with('"') || std::ranges::count(row_.cells.back().raw, '"') % 2 != 0) {
      row_.flaw = Row::Flaw::kLoneQuote;
    }
    return end;
  }

  std::string_view text_;
  bool last_;
  Dialect dialect_;
  Row& row_;
};

}  // namespace

std::string Cell::text() const {
  std::string text(inner);
  if (quoted) {
    boost::replace_all(text, "\"\"", "\"");
  }
  return text;
}

bool Cell::blank() const { return without_padding(inner).empty(); }

std::size_t Row::filled() const {
  return cells.size() - static_cast<std::size_t>(std::ranges::count_if(cells, &Cell::blank));
}

bool Row::blank() const { return std::ranges::all_of(cells, &Cell::blank); }

void Row::check() const {
  if (flaw == Flaw::kTooWide) {
    throw Fault("the row has more than 100000 cells");
  }
  if (flaw != Flaw::kNone) {
    throw Fault(flaw == Flaw::kOpenQuote ? "a quote is never closed" : "a quote inside quotes is not doubled",
                "if quotes are only text in this file, set `quotes: false`");
  }
}

bool read_row(std::string_view text, bool last, Dialect dialect, Row& row) {
  return Tokeniser(text, last, dialect, row).run();
}

std::string_view without_padding(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  for (text = trim(text); text.starts_with(kNoBreakSpace); text = trim(text)) {
    text.remove_prefix(kNoBreakSpace.size());
  }
  for (; text.ends_with(kNoBreakSpace); text = trim(text)) {
    text.remove_suffix(kNoBreakSpace.size());
  }
  return text;
}

}  // namespace levity::csv
