#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "channels/config/reader.hpp"
#include "channels/config/specs.hpp"
#include "engine/functions/function.hpp"
#include "engine/support/text.hpp"
#include "service/command.hpp"
#include "service/terminal.hpp"
#include "service/testing/specs.hpp"

namespace levity::cli {
namespace {

std::string cell(const std::string& text) { return boost::replace_all_copy(text, "|", "\\|"); }

std::string type_of(const OptionSpec& spec) {
  using enum OptionType;
  static const std::map<OptionType, std::string> names{{kText, "text"},
                                                       {kTexts, "text or list"},
                                                       {kBoolean, "true or false"},
                                                       {kCount, "number"},
                                                       {kSize, "size"},
                                                       {kDuration, "duration"},
                                                       {kHex, "hex bytes"},
                                                       {kAddress, "host:port"},
                                                       {kZone, "time zone"},
                                                       {kCharset, "character set"},
                                                       {kPattern, "regex"},
                                                       {kFile, "file"},
                                                       {kCondition, "condition"},
                                                       {kExpression, "expression"},
                                                       {kTemplate, "template"},
                                                       {kTemplates, "map"},
                                                       {kPath, "path"},
                                                       {kPaths, "path or list"},
                                                       {kAssignments, "map"},
                                                       {kSteps, "steps"},
                                                       {kInnerSteps, "steps"},
                                                       {kSharedSteps, "text"},
                                                       {kObject, "map"},
                                                       {kResource, "name"},
                                                       {kObjects, "list"},
                                                       {kOwn, ""},
                                                       {kContent, "template, list or map"},
                                                       {kFormat, "[format](formats.md)"},
                                                       {kVariable, "`var.NAME`"}};
  return spec.type == kChoice ? fmt::format("`{}`", fmt::join(spec.choices, "`, `")) : names.at(spec.type);
}

std::string option_rows(const std::vector<OptionSpec>& specs, const std::string& prefix) {
  std::string rows;
  for (const OptionSpec& spec : specs) {
    const std::string fallback = spec.fallback.empty() ? "" : '`' + spec.fallback + '`';
    rows += fmt::format("| `{}{}` | {} | {} | {}{} |\n", prefix, spec.name, type_of(spec),
                        spec.required ? "required" : fallback, cell(spec.help), spec.secret ? " Secret." : "");
    rows += option_rows(spec.members, prefix + spec.name + (spec.type == OptionType::kObjects ? "[]." : "."));
  }
  return rows;
}

std::string option_table(const std::vector<OptionSpec>& specs) {
  return "| option | type | default | meaning |\n|---|---|---|---|\n" + option_rows(specs, "");
}

template <typename Component>
std::string component_sections(const std::vector<Component>& components) {
  std::string page;
  for (const Component& component : components) {
    const ComponentSpec& spec = component.spec;
    page += fmt::format("\n## {}\n\n{}\n\n```yaml\n{}\n```\n\n{}", spec.name, spec.help, spec.example,
                        spec.options.empty() ? "It has no options.\n" : option_table(spec.options));
    if (!spec.shorthand.empty()) {
      constexpr bool kByName = std::is_same_v<Component, ResourceComponent>;
      page +=
          fmt::format("\nA value right after `{}:` stands for `{}`.\n", kByName ? "NAME" : spec.name, spec.shorthand);
    }
  }
  return page;
}

std::string function_sections() {
  std::string page;
  for (const FunctionGroup& group : function_groups()) {
    page += fmt::format("\n## {}\n\n| function | gives |\n|---|---|\n", group.title);
    for (const Function& function : group.functions) {
      page += fmt::format("| `{}`{} | {} |\n", function.signature,
                          function.takes == Function::Takes::kPresent ? " °" : "", cell(function.help));
    }
  }
  return page;
}

std::string command_sections(const std::vector<Command>& commands, const std::string& parent) {
  std::string page;
  for (const Command& command : commands) {
    const std::string name = parent + ' ' + command.name;
    if (!command.run) {
      page += command_sections(command.subcommands, name);
      continue;
    }
    page += fmt::format("\n## {}\n\n{}\n\n| argument | meaning |\n|---|---|\n", name, command.help);
    for (const Parameter& parameter : command.parameters) {
      page += fmt::format("| `{}` | {} |\n", parameter.usage, cell(parameter.help));
    }
  }
  return page;
}

std::string test_sections() {
  const std::vector<std::pair<std::string, std::vector<OptionSpec>>> sections{
      {"A test file", suite_options()},   {"A test", case_options()}, {"An input", input_options()},
      {"A response", response_options()}, {"A mock", mock_options()}, {"An expectation", expectation_options()},
      {"An output", content_options()}};
  std::string page;
  for (const auto& [title, specs] : sections) {
    page += fmt::format("\n## {}\n\n{}", title, option_table(specs));
  }
  return page;
}

std::map<std::string, std::string> pages(const Registry& registry) {
  return {
      {"options", fmt::format("# Options\n\n## levity.yaml\n\n{}\n## A channel\n\n{}\n## Every destination\n\n{}",
                              option_table(config::engine_options()), option_table(config::channel_options()),
                              option_table(config::destination_options())) +
                      component_sections(registry.resources)},
      {"formats",
       "# Formats\n\nA format is named alone, as in `format: csv`, or with options. [Formats](../formats.md) explains "
       "them.\n" +
           component_sections(registry.formats)},
      {"sources", "# Sources\n" + component_sections(registry.sources)},
      {"destinations",
       "# Destinations\n\nEach also takes the [options of every destination](options.md#every-destination).\n" +
           component_sections(registry.destinations)},
      {"steps", "# Steps\n\nBeside its own key, every step takes:\n\n" + option_table(config::common_step_options()) +
                    component_sections(registry.steps)},
      {"functions",
       "# Functions\n\nAn argument with `?` may be left out, and one with `...` may repeat. A function marked ° gives "
       "back a first\nargument that is missing, empty or null as it is.\n" +
           function_sections()},
      {"tests", "# Test files\n\n[Testing](../testing.md) explains them.\n" + test_sections()},
      {"commands",
       "# Commands\n\nResults go to standard output, and all else to standard error. The exit status is 0 for success, "
       "1 for\nfailure and 2 for wrong usage.\n" +
           command_sections(all_commands(), "levity")},
  };
}

int reference(const Arguments& arguments, const Registry& registry) {
  const auto all = pages(registry);
  const std::string topic = arguments.one("TOPIC");
  if (!all.contains(topic)) {
    throw UsageError(fmt::format("there is no topic `{}`; {}", topic, suggest(topic, keys_of(all))));
  }
  print(fmt::format(
      "<!-- Made by `levity reference {}`. To change it, change the declarations and run scripts/reference. -->\n{}",
      topic, all.at(topic)));
  return kSuccess;
}

}  // namespace

Command reference_command() {
  return {"reference",
          "Print a reference page, in Markdown.",
          {{"TOPIC", "options, formats, sources, steps, destinations, functions, tests or commands."}},
          reference};
}

}  // namespace levity::cli
