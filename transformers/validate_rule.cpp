#include "transformers/validate_rule.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/support/text.hpp"
#include "parsers/csv/table.hpp"
#include "parsers/hl7/conformance.hpp"
#include "parsers/hl7/path.hpp"
#include "transformers/common.hpp"

namespace levity::transformers {
namespace {

/// The place is worked out only for a finding, since that takes time.
using ValueVisitor = FunctionRef<void(const Value& value, FunctionRef<std::string()> place)>;

/// Visits every repetition that has content, in every segment, unless the path has an index there. A field with no
/// such repetition is visited once, as empty. Returns false if there is no segment.
bool visit_hl7(const hl7::Selector& path, const Context& context, ValueVisitor visit) {
  constexpr auto kEvery = hl7::Selector::Unindexed::kEvery;
  hl7::Hl7Document& document = hl7::document_of(context);
  hl7::Fields& fields = document.fields;
  const hl7::SegmentIds segments = path.segments(document, context, kEvery);
  for (const hl7::SegmentId id : segments) {
    const auto visit_at = [&](const hl7::Address& at, const Value& value) {
      visit(value, [&] { return hl7::Place::of(fields.segments(), id, at).text(); });
    };
    bool visited = false;
    for (const int repetition :
         path.field == 0 ? hl7::Repetitions{0} : path.repetitions(document, context, id, kEvery)) {
      const hl7::Address at = path.at(repetition);
      const auto valued = [&](const hl7::Address& part) {
        return (id == hl7::kHeader && part.field <= 2) ||
               hl7::has_value(fields.raw(id, part), fields.segments().delimiters());
      };
      if (valued({path.field, repetition})) {
        visit_at(at, valued(at) ? fields.read(id, at) : Value());
        visited = true;
      }
    }
    if (!visited) {
      visit_at(path.at(path.repetition_index.number), {});
    }
  }
  return !segments.empty();
}

/// Where an HL7 path leads from the current segment, told so that it holds anywhere.
std::optional<std::string> exact_place(const Path& path, const Context& context) {
  constexpr auto kFirst = hl7::Selector::Unindexed::kFirst;
  const hl7::Selector* own = hl7::selector_of(path);
  if (own == nullptr || own->name == hl7::kNoName) {
    return std::nullopt;
  }
  try {
    hl7::Hl7Document& document = hl7::document_of(context);
    const hl7::SegmentIds ids = own->segments(document, context, kFirst);
    if (ids.empty()) {
      return std::nullopt;
    }
    const auto repetitions = own->field == 0 ? hl7::Repetitions() : own->repetitions(document, context, ids[0], kFirst);
    return hl7::Place::of(document.fields.segments(), ids[0], own->at(repetitions.empty() ? 0 : repetitions[0])).text();
  } catch (const Fault&) {
    return std::nullopt;  // A condition in the path cannot be worked out, or the message is not HL7.
  }
}

/// Visits each value that a rule about the path is about, or else one that is empty.
void visit_values(const Path& path, const Context& context, FunctionRef<std::string()> place, ValueVisitor visit) {
  if (const hl7::Selector* selector = hl7::selector_of(path); selector != nullptr && selector->name != hl7::kNoName) {
    if (!visit_hl7(*selector, context, visit)) {
      visit({}, place);
    }
    return;
  }
  const Value value = path.read(context);
  if (!value.is<Value::List>() || value.empty()) {
    visit(value, place);
    return;
  }
  std::size_t number = 0;
  for (const Value& item : *value.as<Value::List>()) {
    ++number;
    visit(item, [&] { return fmt::format("item {} of {}", number, place()); });
  }
}

std::unordered_set<std::string> read_column(const Options& options) {
  const auto& file = options.get<LoadedFile>("table");
  const auto& name = options.get<std::string>("column");
  try {
    const auto table = csv::Table::read(file.content, {name});
    const std::size_t column = table.column(name);
    std::unordered_set<std::string> values;
    for (const csv::Table::Line& row : table.rows) {
      values.insert(row.cells[column]);
    }
    return values;
  } catch (const Fault& fault) {
    throw Fault(file.name + ": " + fault.cause(), fault.detail());
  }
}

void check_shape(const Options& options) {
  const bool of_field =
      options.get<bool>("required") || options.has("values") || options.has("table") || options.has("max_length");
  if (!of_field && !options.has("condition")) {
    throw Fault("the rule asks for nothing", "give `condition`, `required`, `values`, `table` or `max_length`");
  }
  if (of_field && !options.has("field")) {
    throw Fault("the rule does not say which field it is for", "give `field`");
  }
  if (options.has("condition") && !options.has("message")) {
    throw Fault("a `condition` needs a `message`", "say what is wrong when it does not hold");
  }
  if (options.has("table") != options.has("column")) {
    throw Fault("`table` and `column` go together", "name the file, and its column of allowed values");
  }
  if (options.has("with") && !options.has("of")) {
    throw Fault("`with` goes with `of`");
  }
}

}  // namespace

std::vector<OptionSpec> Rule::specs() {
  using enum OptionType;
  std::vector<std::string> codes;
  for (const auto& [code, name] : hl7::error_codes()) {
    codes.push_back(std::to_string(code));
  }
  return {{"of", kPath, "Apply the rule to each of these segments, repetitions or items, as `each` does."},
          with_option(),
          {"when", kCondition, "The rule applies only if this holds."},
          {"field", kPath, "What the rule is about, and the place of its findings."},
          {"required", kBoolean, "The field must have a value.", "false"},
          {"values", kTexts, "The values that the field may have."},
          {"table", kFile, "A CSV file with more such values."},
          {"column", kText, "The table's column that has them."},
          {"max_length", kCount, "The most characters that the field may have."},
          {"condition", kCondition, "What must hold."},
          {"message", kTemplate, "The finding's text. A `condition` needs one."},
          {.name = "code",
           .type = kChoice,
           .help = "The finding's code in HL7's table 0357, in place of the one that suits it.",
           .choices = codes}};
}

Rule::Rule(const Options& options)
    : of_(options.has("of") ? checked_path(options, "of", Path::Use::kSelect) : nullptr),
      with_(grouping(options)),
      when_(options.find<Expression>("when")),
      field_(options.find<PathPtr>("field").value_or(nullptr)),
      required_(options.get<bool>("required")),
      max_length_(options.find<std::size_t>("max_length")),
      condition_(options.find<Expression>("condition")),
      message_(options.find<Template>("message")) {
  check_shape(options);
  if (options.has("table") || options.has("values")) {
    auto values = options.has("table") ? read_column(options) : std::unordered_set<std::string>();
    const auto listed = options.find<std::vector<std::string>>("values").value_or(std::vector<std::string>());
    values.insert(listed.begin(), listed.end());
    values_ = std::move(values);
  }
  if (options.has("code")) {
    code_ = std::stoi(options.get<std::string>("code"));
  }
}

void Rule::check(const Context& context, hl7::Findings& findings) const {
  if (of_) {
    loop(*of_, context, with_, [&] { check_once(context, findings); });
  } else {
    check_once(context, findings);
  }
}

void Rule::check_once(const Context& context, hl7::Findings& findings) const {
  if (findings.overflowed()) {
    return;
  }
  const auto report = [&](const std::string& place, int code, const std::string& text) {
    findings.add(place, code_.value_or(code), message_ ? message_->value(context).text() : text);
  };
  const auto own_place = [&] { return place_of(field_.get(), context); };
  const auto visit = [&](const Value& value, PlaceOf place) {
    if (!findings.overflowed()) {
      check_value(value, place, report);
    }
  };
  try {
    if (when_ && !when_->test(context)) {
      return;
    }
    if (required_ || values_ || max_length_) {
      visit_values(*field_, context, own_place, visit);
    }
    if (condition_ && !condition_->test(context)) {
      report(own_place(), Finding::kOther, {});
    }
  } catch (const Fault& fault) {
    findings.add(own_place(), Finding::kType, fault.describe());
  }
}

void Rule::check_value(const Value& value, PlaceOf place, Report report) const {
  if (value.empty()) {
    if (required_) {
      report(place(), Finding::kMissing, "a value is required");
    }
    return;
  }
  if (values_ && !values_->contains(value.text())) {
    report(place(), Finding::kNotInTable, quote(value.text()) + " is not among the allowed values");
  }
  if (max_length_) {
    const auto length = static_cast<std::size_t>(std::ranges::count_if(value.text(), starts_character));
    if (length > *max_length_) {
      report(place(), Finding::kType, fmt::format("it has {} characters, and may have {}", length, *max_length_));
    }
  }
}

std::string Rule::place_of(const Path* path, const Context& context) const {
  const Path* subject = path == nullptr ? of_.get() : path;
  if (subject == nullptr) {
    return {};
  }
  if (auto exact = exact_place(*subject, context)) {
    return std::move(*exact);
  }
  if (!of_) {
    return subject->text();
  }
  return fmt::format("{}item {} of {}", path == nullptr ? "" : path->text() + " in ", context.run.position,
                     of_->text());
}

}  // namespace levity::transformers
