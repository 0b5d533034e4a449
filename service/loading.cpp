#include "service/loading.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "channels/config/reader.hpp"
#include "service/terminal.hpp"

namespace levity::cli {

Parameter environment_parameter() { return {"--env NAME", "Take `env.` values from environments/NAME.yaml."}; }

std::optional<std::string> process_variable(const std::string& name) {
  const char* value = secure_getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

Configuration load_quietly(const std::string& path, const Arguments& arguments, const Registry& registry,
                           config::Diagnostics& diagnostics) {
  return config::load({path, arguments.one("--env"), process_variable}, registry, diagnostics);
}

Configuration load_configuration(const std::string& path, const Arguments& arguments, const Registry& registry) {
  config::Diagnostics diagnostics;
  Configuration configuration = load_quietly(path, arguments, registry, diagnostics);
  std::size_t errors = 0;
  for (const config::Diagnostic& diagnostic : diagnostics.sorted()) {
    tell("", diagnostic.render());
    errors += diagnostic.severity == config::Diagnostic::Severity::kError ? 1 : 0;
  }
  if (errors > 0) {
    throw Fault(fmt::format("the configuration has {} error{}", errors, errors == 1 ? "" : "s"));
  }
  return configuration;
}

Options options_from(const TextPairs& given, const ComponentSpec& spec, const Registry& registry) {
  const config::Place nowhere{std::make_shared<const config::SourceFile>()};
  config::Node map{config::Node::Kind::kMap, nowhere};
  for (const auto& [name, value] : given) {
    map.keys.push_back({.place = nowhere, .text = name});
    map.items.push_back({.place = nowhere, .text = value});
  }
  config::Diagnostics diagnostics;
  config::Workspace workspace(".", process_variable, diagnostics);
  Options options = config::Reader(registry, workspace).options(map, spec.options);
  for (const config::Diagnostic& diagnostic : diagnostics.sorted()) {
    throw UsageError(diagnostic.cause + ", " + diagnostic.fix);
  }
  return options;
}

}  // namespace levity::cli
