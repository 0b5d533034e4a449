#include "parsers/fixed/format.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/support/text.hpp"
#include "parsers/csv/format.hpp"
#include "parsers/data/document.hpp"
#include "parsers/data/rows.hpp"
#include "parsers/fixed/columns.hpp"
#include "parsers/text/encoding.hpp"
#include "parsers/text/format.hpp"
#include "parsers/text/lines.hpp"

namespace levity::fixed {
namespace {

struct Settings {
  std::vector<Column> columns;
  /// Of the columns that have one.
  std::vector<std::string> names;
  std::size_t skip = 0;
  std::string line_end;
  std::optional<Charset> charset;

  void append_json(std::string_view line, std::string& out) const {
    TextPairs row;
    for (const Column& column : columns) {
      if (const std::string_view cell = column.take(line); !column.name.empty()) {
        row.emplace_back(column.name, Column::value_in(cell));
      }
    }
    if (!trim(line).empty()) {
      throw Fault("the row goes on after its last column; to pass over text, add a column without a name", quote(line));
    }
    out += to_json(row);
  }

  /// Fillers, and cells that keep their value, stay as they are in `old`.
  std::string line_of(TextPairs row, data::Others others, std::string_view old) const {
    const std::vector<std::string> cells = data::cells_under(names, std::move(row), others);
    std::string line;
    auto next = cells.begin();
    for (const Column& column : columns) {
      const std::string_view was = old.empty() ? old : column.take(old);
      const std::string_view value = column.name.empty() ? Column::value_in(was) : *next++;
      const bool same = !was.empty() && Column::value_in(was) == value;
      line += same ? Column{column.name, column.width}.padded(was) : column.padded(value);
    }
    return line;
  }
};

class FixedDocument final : public data::DataDocument {
 public:
  FixedDocument(const Bytes& content, const Bytes& json, std::shared_ptr<const Settings> settings,
                text::Encoding encoding)
      : DataDocument(content, json), settings_(std::move(settings)), encoding_(encoding), original_(content) {}

  std::string_view format() const override { return "fixed"; }
  bool names_loosely() const override { return true; }

 private:
  std::unique_ptr<DataDocument> clone() const override { return std::make_unique<FixedDocument>(*this); }

  std::string write() override {
    std::string scratch;
    const std::string_view text = encoding_.decode(*original_, scratch);
    const std::string_view line = text::without_line_end(text);
    const bool single = text::count_line_ends(line) == 0;
    std::string out;
    for (TextPairs& row : data::rows_of(tree(), base())) {
      out += settings_->line_of(std::move(row), data::Others::kRefuseUnlessEmpty, single ? line : "");
      out += single && line != text ? text.substr(line.size()) : settings_->line_end;
    }
    return encoding_.encode(std::move(out));
  }

  std::shared_ptr<const Settings> settings_;
  text::Encoding encoding_;
  Bytes original_;
};

class FixedFormat final : public Format {
 public:
  explicit FixedFormat(Settings settings) : settings_(std::make_shared<const Settings>(std::move(settings))) {}

  std::string_view name() const override { return "fixed"; }

  std::unique_ptr<Splitter> splitter(const CharsetRules& charsets) const override {
    return text::line_splitter(text::with_fallback(charsets, settings_->charset), settings_->skip);
  }

  std::unique_ptr<Document> parse(Bytes content, const CharsetRules& charsets) const override {
    const auto encoding = text::Encoding::of(*content, text::with_fallback(charsets, settings_->charset));
    std::string scratch;
    std::string json;
    std::size_t count = 0;
    for_each_piece(encoding.decode(*content, scratch), '\n', [&](std::string_view line) {
      if (!line.empty()) {
        settings_->append_json(text::without_line_end(line), json += count++ == 0 ? "" : ",");
      }
    });
    return std::make_unique<FixedDocument>(content, share(count == 1 ? json : '[' + json + ']'), settings_, encoding);
  }

  std::unique_ptr<Document> build(Pieces content) const override {
    return parse(share(text_of(content)), {Charset(), {}});
  }

  std::unique_ptr<Document> take_from(Document& other) const override {
    std::string text;
    for (TextPairs& row : data::rows_of(other)) {
      text += settings_->line_of(std::move(row), data::Others::kDrop, "") + settings_->line_end;
    }
    return parse(share(text::Encoding{settings_->charset.value_or(Charset())}.encode(std::move(text))), {});
  }

 private:
  std::shared_ptr<const Settings> settings_;
};

Column column_from(const Options& options) {
  constexpr std::size_t kWidest = 1'000'000;
  const Column column{options.find<std::string>("name").value_or(""), options.get<std::size_t>("width"),
                      options.get<std::string>("align") != "left",
                      options.get<std::string>("align") == "zeros" ? '0' : ' '};
  if (column.width == 0 || column.width > kWidest) {
    throw OptionFault("columns", "a column is 1 to 1000000 wide");
  }
  return column;
}

FormatPtr make(const Options& options) {
  Settings settings{
      {}, {}, options.get<std::size_t>("skip"), csv::line_end_from(options), options.find<Charset>("charset")};
  for (const Options& each : options.get<std::vector<Options>>("columns")) {
    const std::string& name = settings.columns.emplace_back(column_from(each)).name;
    if (std::ranges::count(settings.names, name) > 0) {
      throw OptionFault("columns", fmt::format("two columns are named `{}`", name));
    }
    if (!name.empty()) {
      settings.names.push_back(name);
    }
  }
  return std::make_shared<FixedFormat>(std::move(settings));
}

}  // namespace

FormatComponent component() {
  using enum OptionType;
  return {{"fixed",
           "Fixed-width text. Each line is a message. A value is read without the spaces around it, and one that is "
           "too long to write fails the message.",
           R"(format:
  fixed:
    columns:
      - {name: mrn, width: 10, align: zeros}
      - {width: 2}
      - {name: family, width: 20})",
           {{.name = "columns",
             .type = kObjects,
             .help = "From left to right.",
             .required = true,
             .members = {{"name", kText, "Without one, the column is a filler."},
                         {.name = "width", .type = kCount, .help = "In characters.", .required = true},
                         {.name = "align",
                          .type = kChoice,
                          .help = "Spaces follow the value; or spaces, or zeros, come before it. Zeros are only for a "
                                  "number, and are read as they stand.",
                          .fallback = "left",
                          .choices = {"left", "right", "zeros"}}}},
            {"skip", kCount, "In reading: how many lines to pass over at the top.", "0"},
            text::charset_option(),
            csv::line_end_option()}},
          make};
}

}  // namespace levity::fixed
