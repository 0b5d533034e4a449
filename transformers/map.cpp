#include <fmt/format.h>

#include <unordered_map>

#include "engine/support/text.hpp"
#include "parsers/csv/table.hpp"
#include "transformers/common.hpp"
#include "transformers/transformers.hpp"

namespace levity::transformers {
namespace {

/// What a value maps to: a template from YAML, or a table's cell, which is plain text.
using Replacement = std::variant<Template, std::string>;
using Replacements = std::unordered_map<std::string, Replacement>;

Replacement replacement_of(const csv::Table::Line& row, std::size_t column, const Options& options,
                           const Path& target) {
  std::string cell = row.cells[column];
  if (!options.get<bool>("structured")) {
    return cell;
  }
  Template value = Template::literal(std::move(cell));
  try {
    target.check(value.outline());
  } catch (const Fault& fault) {
    throw Fault(fmt::format("line {}: {}", row.line, fault.cause()), fault.detail());
  }
  return value;
}

/// A row that lacks either value lists nothing: a code that nobody has mapped yet must not be erased.
Replacements read_table(const Options& options, const Path& target) {
  if (!options.has("from") || !options.has("to")) {
    throw OptionFault("table", "a table needs `from` and `to`", "name the column to look in, and the column to take");
  }
  const auto& file = options.get<LoadedFile>("table");
  try {
    const std::vector columns{options.get<std::string>("from"), options.get<std::string>("to")};
    const auto table = csv::Table::read(file.content, columns);
    const std::size_t from = table.column(columns[0]);
    const std::size_t to = table.column(columns[1]);
    std::unordered_map<std::string, const csv::Table::Line*> seen;
    Replacements replacements;
    for (const csv::Table::Line& row : table.rows) {
      const std::string& key = row.cells[from];
      if (key.empty() || row.cells[to].empty()) {
        continue;
      }
      const csv::Table::Line& first = *seen.try_emplace(key, &row).first->second;
      if (first.cells[to] != row.cells[to]) {
        throw Fault(fmt::format("lines {} and {} map {} to different values", first.line, row.line, quote(key)));
      }
      replacements.try_emplace(key, replacement_of(row, to, options, target));
    }
    return replacements;
  } catch (const Fault& fault) {
    throw OptionFault("table", file.name + ": " + fault.cause(), fault.detail());
  }
}

class Map final : public Step {
 public:
  explicit Map(const Options& options)
      : field_(checked_path(options, "field", Path::Use::kWrite)),
        into_(options.has("into") ? checked_path(options, "into", Path::Use::kWrite) : nullptr),
        keep_(options.get<bool>("keep")) {
    const Path& target = into_ ? *into_ : *field_;
    if (options.one_of({"values", "table"}) == "table") {
      replacements_ = read_table(options, target);
    } else if (options.has("from") || options.has("to")) {
      throw OptionFault(options.has("from") ? "from" : "to", "`from` and `to` name the columns of a `table`",
                        "to write the result elsewhere, use `into`");
    }
    for (const auto& [key, value] : options.find<NamedTemplates>("values").value_or(NamedTemplates())) {
      target.check(value.outline());
      replacements_.emplace(key, value);
    }
    if (options.has("default")) {
      target.check(options.get<Template>("default").outline());
      default_ = options.get<Template>("default");
    }
    if (default_ && keep_) {
      throw OptionFault("keep", "give `default` or `keep`, not both");
    }
    if (into_ && field_->reads_list()) {
      throw OptionFault("into", "`into` takes one value, but `field` is a list", "put this step inside `each`");
    }
  }

  void apply(const Context& context, Emit emit) const override {
    if (into_) {
      translate(context, field_->read(context), [&](Pieces pieces) { into_->write(context, pieces); });
    } else {
      field_->update(context,
                     [&](const Value& old, FunctionRef<void(Pieces)> replace) { translate(context, old, replace); });
    }
    emit(context.message);
  }

 private:
  void translate(const Context& context, const Value& old, FunctionRef<void(Pieces)> write) const {
    // Null is an order to erase, so only a listing of `""` itself replaces it.
    const auto found = replacements_.find(old.is<Value::Null>() ? "\"\"" : old.text());
    const Replacement* fallback = default_ && !old.is<Value::Null>() ? &*default_ : nullptr;
    const Replacement* replacement = found != replacements_.end() ? &found->second : fallback;
    if (replacement == nullptr && !keep_ && !old.empty()) {
      throw Fault(
          fmt::format("{} has a value that is not listed; list it, or give `default` or `keep: true`", field_->text()),
          quote(old.text()));
    }
    if (const auto* value = std::get_if<Template>(replacement)) {
      value->fill(context, write);
    } else if (const auto* cell = std::get_if<std::string>(replacement)) {
      write(std::array{Piece{"", Value(*cell)}});
    } else if (into_) {
      write(std::array{Piece{"", old}});
    }
  }

  PathPtr field_;
  PathPtr into_;
  bool keep_;
  Replacements replacements_;
  std::optional<Replacement> default_;
};

}  // namespace

StepComponent map() {
  return {
      {"map",
       "Replaces a value by its entry in a list or a CSV table. Without `default` or `keep`, a value that is not "
       "listed fails the message, unless it is empty. Null stays null unless `\"\"` is listed.",
       R"(- map:
    field: PID-8
    values: {M: male, F: female}
    default: unknown
- map:
    field: OBX[*]-3.1
    table: tables/lab-codes.csv
    from: local
    to: loinc
    keep: true)",
       {{.name = "field",
         .type = OptionType::kPath,
         .help = "What to look up. With `[*]`, each one.",
         .required = true},
        {"into", OptionType::kPath, "Where the result goes, if not back into `field`."},
        {"values", OptionType::kTemplates, "Old values, each with its new one. They match exactly."},
        {"table", OptionType::kFile, "A CSV file with a header row, separated by commas, semicolons, tabs or bars."},
        {"from", OptionType::kText, "The table's column of old values."},
        {"to", OptionType::kText, "The table's column of new values. A row that leaves it empty counts as not listed."},
        {"structured", OptionType::kBoolean, "Delimiters in the table's cells are structure, not text.", "false"},
        {"default", OptionType::kTemplate, "For a value that is not listed, an empty one too."},
        {"keep", OptionType::kBoolean, "Leave a value that is not listed as it is.", "false"}}},
      [](const Options& options) { return std::make_shared<Map>(options); }};
}

}  // namespace levity::transformers
