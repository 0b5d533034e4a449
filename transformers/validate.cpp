#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/support/text.hpp"
#include "parsers/hl7/conformance.hpp"
#include "parsers/hl7/path.hpp"
#include "transformers/common.hpp"
#include "transformers/transformers.hpp"
#include "transformers/validate_rule.hpp"

namespace levity::transformers {
namespace {

using hl7::Conformance;
using Texts = std::vector<std::string>;
using Paths = std::vector<PathPtr>;

Texts checks_in(const Options& options) {
  return options.find<Texts>("checks").value_or(Texts{"required", "types", "tables", "order"});
}

hl7::Place exception_at(const Path& path) {
  const hl7::Selector* own = hl7::selector_of(path);
  if (own == nullptr || own->name == hl7::kNoName || own->segment_index.given() || own->repetition_index.given()) {
    throw OptionFault("except", fmt::format("`{}` cannot be excepted", path.text()),
                      "name an HL7 segment, field or component, without an index");
  }
  return {own->name, 1, own->at(0)};
}

Conformance conformance_from(const Options& options) {
  const std::map<std::string, bool Conformance::*> switches{
      {"required", &Conformance::required}, {"types", &Conformance::types},
      {"tables", &Conformance::tables},     {"order", &Conformance::order},
      {"lengths", &Conformance::lengths},   {"repetitions", &Conformance::repetitions},
      {"unknown", &Conformance::unknown}};
  Conformance conformance;
  for (const std::string& name : checks_in(options)) {
    if (!switches.contains(name)) {
      throw OptionFault("checks", fmt::format("unknown check `{}`", name), suggest(name, keys_of(switches)));
    }
    conformance.*switches.at(name) = true;
  }
  if (options.has("version")) {
    conformance.dictionary = &hl7::Dictionary::nearest(options.get<std::string>("version"));
  }
  for (const PathPtr& path : options.find<Paths>("except").value_or(Paths())) {
    conformance.exceptions.push_back(exception_at(*path));
  }
  return conformance;
}

std::vector<Rule> rules_from(const Options& options) {
  std::vector<Rule> rules;
  for (const PathPtr& path : options.find<Paths>("required").value_or(Paths())) {
    rules.emplace_back(path);
  }
  std::size_t number = 0;
  for (const Options& rule : options.find<std::vector<Options>>("rules").value_or(std::vector<Options>())) {
    try {
      ++number;
      rules.emplace_back(rule);
    } catch (const Fault& fault) {
      throw OptionFault("rules", fmt::format("rule {}: {}", number, fault.cause()), fault.detail());
    }
  }
  return rules;
}

Value as_value(const hl7::Findings& findings) {
  Value::List list;
  for (const Finding& finding : findings.list()) {
    list.emplace_back(
        Value::Object{{"place", "code", "text"}, {finding.place, std::to_string(finding.code), finding.text}});
  }
  return list;
}

Fault as_fault(const hl7::Findings& findings) {
  Texts lines;
  for (const Finding& finding : findings.list()) {
    lines.push_back(fmt::format("{} [{}]", hl7::describe(finding), finding.code));
  }
  return Fault(fmt::format("the message is not valid, with {}{} finding{}", findings.overflowed() ? "more than " : "",
                           lines.size(), lines.size() == 1 ? "" : "s"),
               fmt::format("{}", fmt::join(lines, "; ")), findings.list());
}

class Validate final : public Step {
 public:
  explicit Validate(const Options& options)
      : conformance_(conformance_from(options)),
        rules_(rules_from(options)),
        into_(options.find<std::string>("into")),
        standard_(!checks_in(options).empty()),
        needs_hl7_(standard_ && (rules_.empty() || options.has("checks"))) {
    if (!standard_ && rules_.empty()) {
      throw OptionFault("checks", "there is nothing to check", "name some checks, or give `required` or `rules`");
    }
  }

  void apply(const Context& context, Emit emit) const override {
    hl7::Findings findings;
    if (standard_) {
      check_standard(context, findings);
    }
    for (const Rule& rule : rules_) {
      rule.check(context, findings);
    }
    if (into_) {
      context.message.variables[*into_] = as_value(findings);
    } else if (!findings.list().empty()) {
      throw as_fault(findings);
    }
    emit(context.message);
  }

 private:
  void check_standard(const Context& context, hl7::Findings& findings) const {
    Document& document = *context.message.document;
    if (auto* message = dynamic_cast<hl7::Hl7Document*>(&document)) {
      const std::string unchecked = hl7::check_conformance(message->fields, conformance_, findings);
      if (!unchecked.empty() && context.run.observer != nullptr) {
        context.run.observer->warn(unchecked);
      }
    } else if (needs_hl7_) {
      throw Fault(
          fmt::format("the standard's checks are for HL7, and the message is {}; give only `required` or `rules`",
                      document.format()));
    }
  }

  Conformance conformance_;
  std::vector<Rule> rules_;
  std::optional<std::string> into_;
  bool standard_;
  /// Otherwise a message in another format is held to the rules alone.
  bool needs_hl7_;
};

}  // namespace

StepComponent validate() {
  using enum OptionType;
  const auto versions = hl7::Dictionary::versions();
  return {
      {"validate",
       "Holds an HL7 message to the standard, and a message of any format to your own rules. It fails with all that it "
       "finds. See [Validation](../validation.md).",
       R"(- validate:
    except: [EVN, PID-13]
    required: [PID-7]
    rules:
      - field: PID-8
        values: [F, M, U]
      - of: OBX
        when: OBX-2 == "NM"
        field: OBX-6
        required: true)",
       {{"checks", kTexts,
         "What of the standard to check. By default `required`, `types`, `tables` and `order`. There are also "
         "`lengths`, `repetitions` and `unknown`."},
        {.name = "version",
         .type = kChoice,
         .help = "The version to check against, in place of the message's own.",
         .choices = {versions.begin(), versions.end()}},
        {"except", kPaths, "Segments, fields and components that the standard's checks leave alone."},
        {"required", kPaths, "What must have a value, besides what the standard requires."},
        {.name = "rules", .type = kObjects, .help = "Your own rules.", .members = Rule::specs()},
        {"into", kVariable, "Put the list of findings in this variable, and pass the message on."}}},
      [](const Options& options) { return std::make_shared<Validate>(options); },
      always};
}

}  // namespace levity::transformers
