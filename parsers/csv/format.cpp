#include "parsers/csv/format.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "engine/support/text.hpp"
#include "parsers/csv/document.hpp"
#include "parsers/csv/splitter.hpp"
#include "parsers/data/rows.hpp"
#include "parsers/text/format.hpp"

namespace levity::csv {
namespace {

class CsvFormat final : public Format {
 public:
  explicit CsvFormat(Settings settings) : settings_(std::make_shared<const Settings>(std::move(settings))) {}

  std::string_view name() const override { return "csv"; }

  std::unique_ptr<Splitter> splitter(const CharsetRules& charsets) const override {
    return make_splitter(*settings_, text::with_fallback(charsets, settings_->charset));
  }

  std::unique_ptr<Document> parse(Bytes content, const CharsetRules& charsets) const override {
    const auto encoding = text::Encoding::of(*content, text::with_fallback(charsets, settings_->charset));
    std::string scratch;
    const std::string_view text = encoding.decode(*content, scratch);
    std::shared_ptr<const Layout> layout = layout_of(text, encoding);
    const std::string_view rows = text.substr(layout->header.text.size());
    return std::make_unique<CsvDocument>(std::move(content), std::move(layout), rows);
  }

  std::unique_ptr<Document> build(Pieces /*content*/) const override {
    throw Fault("CSV is built from lines of `column: value`", "for several rows, make a list of those with `$for`");
  }

  std::unique_ptr<Document> take_from(Document& other) const override {
    if (other.format() == "hl7") {
      throw Fault("an HL7 message has no columns", "choose them with the step `build`");
    }
    std::vector<TextPairs> rows = data::rows_of(other);
    std::vector<std::string> columns = settings_->columns;
    for (std::size_t i = 0; i < rows.size() && settings_->columns.empty(); ++i) {
      data::add_columns(columns, rows[i]);
    }
    const Writer writer{
        {settings_->separator.value_or(','), settings_->quotes}, settings_->line_end, settings_->guards_formulas};
    std::string text;
    if (settings_->has_header && !columns.empty()) {
      writer.append_row(text, columns);
    }
    for (std::size_t i = 0; i < rows.size() && !columns.empty(); ++i) {
      writer.append_row(text, data::cells_under(columns, std::move(rows[i]), data::Others::kDrop));
    }
    const text::Encoding encoding{settings_->charset.value_or(Charset()), settings_->byte_order_mark};
    return parse(share(encoding.encode(std::move(text))), {});
  }

 private:
  /// Rows come in runs under one header, so the last one is kept.
  std::shared_ptr<const Layout> layout_of(std::string_view text, text::Encoding encoding) const {
    const std::lock_guard lock(mutex_);
    const auto fits = [&](const Layout& layout) {
      const std::string& header = layout.header.text;
      const bool ended = header.ends_with('\n') || !settings_->has_header ||
                         (header.ends_with('\r') && !text.starts_with(header + '\n'));
      return ended && text.starts_with(header) && layout.encoding == encoding;
    };
    if (!latest_ || !fits(*latest_)) {
      latest_ = std::make_shared<const Layout>(settings_, encoding, Header(text, *settings_));
    }
    return latest_;
  }

  std::shared_ptr<const Settings> settings_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Layout> latest_;
};

char separator_from(const std::string& text) {
  if (ascii_lower(text) == "tab" || text == "\\t") {
    return '\t';
  }
  if (text.size() != 1 || !is_ascii(text) || std::string_view("\"\r\n").find(text[0]) != std::string_view::npos) {
    throw OptionFault("separator", "expected one ASCII character, or `tab`", R"(such as ";")");
  }
  return text[0];
}

void read_header_option(const std::string& text, Settings& settings) {
  settings.has_header = text != "none";
  if (const auto line = parse_integer(text); line && *line >= 1) {
    settings.header_line = *line;
  } else if (settings.has_header && text != "find") {
    throw OptionFault("header", "expected a line number, `find` or `none`");
  }
  if (!settings.has_header && settings.columns.empty()) {
    throw OptionFault("header", "without a header, the columns need names", "such as `columns: [mrn, name]`");
  }
}

FormatPtr make(const Options& options) {
  Settings settings{.separator = {},
                    .quotes = options.get<bool>("quotes"),
                    .columns = options.find<std::vector<std::string>>("columns").value_or(std::vector<std::string>()),
                    .trim = options.get<bool>("trim"),
                    .charset = options.find<Charset>("charset"),
                    .line_end = line_end_from(options),
                    .byte_order_mark = options.get<bool>("byte_order_mark"),
                    .guards_formulas = options.get<bool>("guard_formulas")};
  const std::map<std::string, SummaryRows> choices{
      {"fail", SummaryRows::kFail}, {"skip", SummaryRows::kSkip}, {"keep", SummaryRows::kKeep}};
  settings.summary_rows = choices.at(options.get<std::string>("summary_rows"));
  if (options.has("separator")) {
    settings.separator = separator_from(options.get<std::string>("separator"));
  }
  read_header_option(options.get<std::string>("header"), settings);
  if (const std::set<std::string> names(settings.columns.begin(), settings.columns.end());
      names.size() < settings.columns.size() || names.contains("")) {
    throw OptionFault("columns", "each column needs a name of its own");
  }
  if (settings.byte_order_mark && settings.charset.value_or(Charset()) != Charset()) {
    throw OptionFault("byte_order_mark", "only UTF-8 can have one");
  }
  return std::make_shared<CsvFormat>(std::move(settings));
}

}  // namespace

OptionSpec line_end_option() {
  return {.name = "line_end",
          .type = OptionType::kChoice,
          .help = "In writing: what ends a row.",
          .fallback = "lf",
          .choices = {"lf", "crlf"}};
}

std::string line_end_from(const Options& options) {
  return options.get<std::string>("line_end") == "lf" ? "\n" : "\r\n";
}

FormatComponent component() {
  using enum OptionType;
  return {
      {"csv",
       "Delimited text. Each row is a message, and each value is text.",
       "format:\n  csv:\n    separator: \";\"\n    header: none\n    columns: [mrn, name, born]",
       {{"separator", kText,
         "One character, or `tab`. By default a comma, semicolon, tab or bar is found in a header, and a comma is "
         "written."},
        {"header", kText, "The header's line number; `find`, which passes over a title; or `none`.", "find"},
        {"columns", kTexts, "In reading: their names, in place of the header's. In writing: which to write, in order."},
        {"quotes", kBoolean, "If false, a quote is a character like any other.", "true"},
        {"trim", kBoolean, "In reading: drop white space at both ends of each value.", "false"},
        {.name = "summary_rows",
         .type = kChoice,
         .help = "What becomes of a row of units under the header, or of totals at the end.",
         .fallback = "fail",
         .choices = {"fail", "skip", "keep"}},
        text::charset_option(),
        line_end_option(),
        {"byte_order_mark", kBoolean, "In writing: start a file with one, so that Excel takes it for UTF-8.", "false"},
        {"guard_formulas", kBoolean, "In writing: put `'` before a value that a spreadsheet would run as a formula.",
         "true"}}},
      make,
      std::make_shared<CsvFormat>(Settings{}),
      {".csv", ".tsv", ".tab", ".psv"},
      true};
}

}  // namespace levity::csv
