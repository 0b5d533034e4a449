#include "service/loading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "channels/config/reader.hpp"
#include "engine/support/text.hpp"
#include "service/terminal.hpp"

namespace levity::cli {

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
    map.keys.push_back({.place = nowhere, .text = name});
    map.items.push_back(nested ? config::parse_yaml(file, diagnostics).value_or(plain) : plain);
  }
  config::Workspace workspace(".", process_variable, diagnostics);
  Options options = config::Reader(registry, workspace).options(map, spec.options);
  for (const config::Diagnostic& diagnostic : diagnostics.sorted()) {
    throw UsageError(diagnostic.cause + (diagnostic.fix.empty() ? "" : ", ") + diagnostic.fix);
  }
  return options;
}

FormatPtr format_from(const std::string& name, const std::vector<std::string>& options, const Registry& registry) {
  const auto component = std::ranges::find(registry.formats, ascii_lower(name),
                                           [](const FormatComponent& each) { return each.spec.name; });
  if (component == registry.formats.end()) {
    throw UsageError(
        fmt::format("unknown format {}; {}", quote(name), suggest(name, config::component_names(registry.formats))));
  }
  TextPairs given;
  for (const std::string& option : options) {
    const std::size_t mark = option.find('=');
    if (mark == std::string::npos) {
      throw UsageError("expected NAME=VALUE, not " + quote(option));
    }
    given.emplace_back(option.substr(0, mark), option.substr(mark + 1));
  }
  try {
    return component->make(options_from(given, component->spec, registry));
  } catch (const Fault& fault) {
    throw UsageError(fault.describe());
  }
}

}  // namespace levity::cli
