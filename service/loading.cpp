#include "service/loading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "channels/config/reader.hpp"
#include "engine/support/text.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

/// Gives the value of a key, which is added if it is not there.
config::Node& entry(config::Node& map, const std::string& name) {
  map.kind = config::Node::Kind::kMap;
  const auto key = std::ranges::find(map.keys, name, &config::Node::text);
  if (key != map.keys.end()) {
    return map.items.at(key - map.keys.begin());
  }
  map.keys.push_back({.place = map.place, .text = name});
  return map.items.emplace_back(config::Node{.place = map.place});
}

}  // namespace

Parameter environment_parameter() { return {"--env NAME", "Take `env.` values from environments/NAME.yaml."}; }

std::optional<std::string> process_variable(const std::string& name) {
  const char* value = secure_getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

config::LoadRequest load_request(const std::string& path, const Arguments& arguments) {
  return {path, arguments.one("--env"), process_variable};
}

void show_diagnostics(const config::Diagnostics& diagnostics) {
  std::size_t errors = 0;
  for (const config::Diagnostic& diagnostic : diagnostics.sorted()) {
    tell("", diagnostic.render());
    errors += diagnostic.severity == config::Diagnostic::Severity::kError ? 1 : 0;
  }
  if (errors > 0) {
    throw Fault(fmt::format("the configuration has {} error{}", errors, errors == 1 ? "" : "s"));
  }
}

Configuration load_configuration(const std::string& path, const Arguments& arguments, const Registry& registry) {
  config::Diagnostics diagnostics;
  Configuration configuration = config::load(load_request(path, arguments), registry, diagnostics);
  show_diagnostics(diagnostics);
  return configuration;
}

Options options_from(const TextPairs& given, const ComponentSpec& spec, const Registry& registry) {
  const config::Place nowhere{std::make_shared<const config::SourceFile>()};
  config::Diagnostics diagnostics;
  config::Node map{config::Node::Kind::kMap, nowhere};
  for (const auto& [name, value] : given) {
    const bool nested = value.starts_with('[') && value.ends_with(']');
    const config::Node plain{.place = nowhere, .text = value};
    const auto file = std::make_shared<const config::SourceFile>(name, name, value);
    config::Node* node = &map;
    for_each_piece(name, '.', [&](std::string_view key) { node = &entry(*node, std::string(key)); });
    *node = nested ? config::parse_yaml(file, diagnostics).value_or(plain) : plain;
  }
  config::Workspace workspace(".", process_variable, diagnostics);
  Options options = config::Reader(registry, workspace).options(map, spec.options);
  for (const config::Diagnostic& diagnostic : diagnostics.sorted()) {
    throw UsageError(diagnostic.cause + (diagnostic.fix.empty() ? "" : ", ") + diagnostic.fix);
  }
  return options;
}

TextPairs named_values(const std::vector<std::string>& options) {
  TextPairs given;
  for (const std::string& option : options) {
    const std::size_t mark = option.find('=');
    if (mark == std::string::npos) {
      throw UsageError("expected NAME=VALUE, not " + quote(option));
    }
    given.emplace_back(option.substr(0, mark), option.substr(mark + 1));
  }
  return given;
}

FormatPtr format_from(const std::string& name, const std::vector<std::string>& options, const Registry& registry) {
  const auto component = std::ranges::find(registry.formats, ascii_lower(name),
                                           [](const FormatComponent& each) { return each.spec.name; });
  if (component == registry.formats.end()) {
    throw UsageError(
        fmt::format("unknown format {}; {}", quote(name), suggest(name, config::component_names(registry.formats))));
  }
  try {
    return component->make(options_from(named_values(options), component->spec, registry));
  } catch (const Fault& fault) {
    throw UsageError(fault.describe());
  }
}

}  // namespace levity::cli
