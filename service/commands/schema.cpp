// JSON Schemas (draft-07) from the option specs. A schema accepts all that loading does, and so knows less than
// `check`.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "channels/config/reader.hpp"
#include "channels/config/scalars.hpp"
#include "channels/config/specs.hpp"
#include "engine/support/pattern.hpp"
#include "engine/support/text.hpp"
#include "service/loading.hpp"
#include "service/terminal.hpp"
#include "service/testing/specs.hpp"

namespace levity::cli {
namespace {

/// JSON text.
using Json = std::string;
/// An object's names, each with its value as JSON.
using Members = TextPairs;
/// The schemas of options that their owner reads itself, by name.
using OwnOptions = std::map<std::string, Json>;

Json object(const Members& members) {
  Json json;
  for (const auto& [name, value] : members) {
    json += fmt::format("{}{}:{}", json.empty() ? "" : ",", json_string(name), value);
  }
  return '{' + json + '}';
}

Json array(const std::vector<Json>& items) { return fmt::format("[{}]", fmt::join(items, ",")); }
Json any_of(const std::vector<Json>& schemas) { return object({{"anyOf", array(schemas)}}); }
Json defined(const std::string& name) { return object({{"$ref", json_string("#/definitions/" + name)}}); }
Json matching(const std::string& pattern) {
  return object({{"type", R"("string")"}, {"pattern", json_string(pattern)}});
}
Json list_of(const Json& item) { return object({{"type", R"(["array","null"])"}, {"items", item}}); }
Json map_of(const Json& value) { return object({{"type", R"(["object","null"])"}, {"additionalProperties", value}}); }
Json one_or_list(const Json& item) { return any_of({item, object({{"type", R"("array")"}, {"items", item}})}); }

/// Draft-07 ignores whatever stands beside `$ref`, so the schema goes one level down.
Json described(const Json& schema, const std::string& help, Members more = {}) {
  static const Pattern link(R"(\[([^\]]*)\]\([^)]*\))");
  more.insert(more.begin(), {"description", json_string(link.replace(help, R"(\1)"))});
  more.emplace_back("allOf", array({schema}));
  return object(more);
}

/// A pattern for any of the words, in capitals or not.
std::string words_pattern(const std::vector<std::string>& words) {
  std::string pattern;
  for (const std::string& word : words) {
    pattern += pattern.empty() ? "" : "|";
    for (const char c : word) {
      const std::string letter(1, c);
      pattern += fmt::format("[{}{}]", letter, is_letter(c) ? ascii_upper(letter) : "");
    }
  }
  return '(' + pattern + ')';
}

/// Whether YAML takes a word without quotes for a number or a boolean.
bool is_typed(const std::string& word) {
  static const Pattern typed(R"(^(true|false|(0|[1-9][0-9]*)(\.[0-9]+)?)$)");
  return typed.found_in(word);
}

Json choice(const std::vector<std::string>& words) {
  std::vector<Json> offered;
  offered.reserve(words.size());
  for (const std::string& word : words) {
    offered.push_back(is_typed(word) ? word : json_string(word));
  }
  return any_of({object({{"enum", array(offered)}}), matching('^' + words_pattern(words) + '$'), defined("computed")});
}

Json quantity(const std::vector<std::string>& units) {
  return any_of({matching("^[0-9.]+ *" + words_pattern(units) + '$'), defined("computed")});
}

Members option_members(const std::vector<OptionSpec>& specs, const OwnOptions& own = {}, Members properties = {});

Json type_schema(const OptionSpec& spec) {
  using enum OptionType;
  switch (spec.type) {
    case kChoice:
      return choice(spec.choices);
    case kBoolean:
      return defined("boolean");
    case kCount:
      return defined("count");
    case kSize:
      return defined("size");
    case kDuration:
      return defined("duration");
    case kAddress:
      return any_of({matching(".:[0-9]+$"), defined("computed")});
    case kTexts:
    case kPaths:
      return one_or_list(defined("text"));
    case kFormat:
      return defined("format");
    case kTemplates:
      return map_of(defined("text"));
    case kAssignments:
      return R"({"type":"object"})";
    case kSteps:
    case kInnerSteps:
      return defined("steps");
    case kObject:
      return any_of({object(option_members(spec.members)), defined("boolean")});
    case kObjects:
      return one_or_list(object(option_members(spec.members)));
    case kContent:
    case kOwn:
      return "{}";
    default:
      return defined("text");
  }
}

/// A map of options, beside the `properties` that are given.
Members option_members(const std::vector<OptionSpec>& specs, const OwnOptions& own, Members properties) {
  std::vector<Json> required;
  for (const OptionSpec& spec : specs) {
    Members more;
    if (!spec.fallback.empty()) {
      more.emplace_back("default", is_typed(spec.fallback) ? spec.fallback : json_string(spec.fallback));
    }
    const Json schema = own.contains(spec.name) ? own.at(spec.name) : type_schema(spec);
    properties.emplace_back(spec.name, described(schema, spec.help, more));
    if (spec.required) {
      required.push_back(json_string(spec.name));
    }
  }
  return {{"type", required.empty() ? R"(["object","null"])" : R"("object")"},
          {"properties", object(properties)},
          {"required", array(required)},
          {"additionalProperties", "false"}};
}

/// What may follow a component's key.
Json component_schema(const ComponentSpec& spec) {
  Json options = object(option_members(spec.options));
  const auto shorthand = std::ranges::find(spec.options, spec.shorthand, &OptionSpec::name);
  if (shorthand == spec.options.end()) {
    return options;
  }
  Json value = type_schema(*shorthand);
  if (shorthand->type == OptionType::kAssignments) {
    return value;
  }
  return any_of({options, object({{"not", R"({"type":"object"})"}, {"allOf", array({value})}})});
}

/// A map in which one key chooses a component.
template <typename Component>
Json chosen_from(const std::vector<Component>& components, const std::vector<OptionSpec>& siblings) {
  Members keys;
  std::vector<Json> alternatives;
  for (const Component& component : components) {
    const ComponentSpec& spec = component.spec;
    keys.emplace_back(spec.name, described(component_schema(spec), spec.help));
    alternatives.push_back(object({{"required", array({json_string(spec.name)})}}));
  }
  Members members = option_members(siblings, {}, keys);
  members.emplace_back("oneOf", array(alternatives));
  return object(members);
}

Members definitions(const Registry& registry) {
  return {
      // Every scalar is read as the text that it is spelled with.
      {"text", R"({"type":["string","number","boolean","null"]})"},
      {"computed", matching(R"(\$\{)")},
      {"boolean",
       any_of({R"({"type":"boolean"})",
               matching('^' + words_pattern({"true", "false", "yes", "no", "on", "off"}) + '$'), defined("computed")})},
      {"count", any_of({R"({"type":"integer","minimum":0})", matching("^[0-9]+$"), defined("computed")})},
      {"size", quantity(keys_of(config::size_units()))},
      {"duration", quantity(keys_of(config::duration_units()))},
      {"format", any_of({choice(config::component_names(registry.formats)), chosen_from(registry.formats, {})})},
      {"steps", list_of(chosen_from(registry.steps, config::common_step_options()))},
  };
}

/// The options at the top of a file, where `x-` keys are free.
Members file_members(const std::vector<OptionSpec>& specs, const OwnOptions& own = {}, Members properties = {}) {
  Members members = option_members(specs, own, std::move(properties));
  members.emplace_back("patternProperties", R"({"^x-":{}})");
  return members;
}

Members resources(const Registry& registry) {
  Members kinds;
  for (const ResourceComponent& kind : registry.resources) {
    kinds.emplace_back(kind.spec.name, described(map_of(component_schema(kind.spec)), kind.spec.help));
  }
  return kinds;
}

Members test_file() {
  const Json text = defined("text");
  const auto text_or = [&](const std::vector<OptionSpec>& specs) {
    return any_of({object(option_members(specs, {{"text", text}, {"meta", map_of(text)}})), text});
  };
  const Json expectation =
      object(option_members(expectation_options(), {{"fields", map_of("{}")}, {"output", text_or(content_options())}}));
  const OwnOptions parts{{"input", one_or_list(text_or(input_options()))},
                         {"response", text_or(response_options())},
                         {"mock", one_or_list(object(option_members(mock_options())))},
                         {"expect", map_of(one_or_list(any_of({expectation, choice(status_names())})))}};
  return file_members(suite_options(), {{"env", map_of(text)},
                                        {"secrets", map_of(text)},
                                        {"tests", one_or_list(object(option_members(case_options(), parts)))}});
}

std::map<std::string, Members> schemas(const Registry& registry) {
  const Json text = defined("text");
  const OwnOptions ends{{"source", chosen_from(registry.sources, {})},
                        {"destinations", map_of(chosen_from(registry.destinations, config::destination_options()))}};
  const Json shared =
      object(file_members(config::shared_file_options(), {{"parameters", any_of({map_of(text), list_of(text)})}}));
  return {{"channel", file_members(config::channel_options(), ends)},
          {"levity", file_members(config::engine_options(), {}, resources(registry))},
          {"steps", {{"anyOf", array({shared, defined("steps")})}}},
          {"environment", {{"allOf", array({map_of(text)})}}},
          {"test", test_file()}};
}

int print_schema(const Arguments& arguments, const Registry& registry) {
  const auto all = schemas(registry);
  const std::string kind = arguments.has("--for") ? arguments.one("--for") : "channel";
  if (!all.contains(kind)) {
    throw UsageError(fmt::format("there is no schema for `{}`; {}", kind, suggest(kind, keys_of(all))));
  }
  Members members{{"$schema", R"("http://json-schema.org/draft-07/schema#")"},
                  {"title", json_string("Levity: " + kind + " file")}};
  members.insert(members.end(), all.at(kind).begin(), all.at(kind).end());
  members.emplace_back("definitions", object(definitions(registry)));
  const FormatPtr json = format_from("json", {"indent=2"}, registry);
  const Bytes indented = convert(*json->parse(share(object(members)), {}), *json)->bytes();
  print(std::string(trim(*indented)) + '\n');
  return kSuccess;
}

}  // namespace

Command schema_command() {
  return {"schema",
          "Print a JSON Schema, with which an editor completes and checks a configuration's files.",
          {{"--for KIND", "channel, which is the default; levity, for levity.yaml; steps; environment; or test."}},
          print_schema};
}

}  // namespace levity::cli
