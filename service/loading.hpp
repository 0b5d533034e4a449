#pragma once

#include <algorithm>
#include <optional>

#include "channels/config/loader.hpp"
#include "service/command.hpp"

/// How commands come by a configuration, or by a single component.
namespace levity::cli {

Parameter environment_parameter();

std::optional<std::string> process_variable(const std::string& name);

config::LoadRequest load_request(const std::string& path, const Arguments& arguments);

/// These two show the diagnostics, and throw Fault if any is an error.
void show_diagnostics(const config::Diagnostics& diagnostics);
Configuration load_configuration(const std::string& path, const Arguments& arguments, const Registry& registry);

/// The options of a component from names and values as a user would write them; `tls.ca` is `ca` in the
/// block `tls`. Throws UsageError.
Options options_from(const TextPairs& given, const ComponentSpec& spec, const Registry& registry);

/// Each NAME=VALUE as a pair. Throws UsageError.
TextPairs named_values(const std::vector<std::string>& options);

/// A format by its name, with options as NAME=VALUE. Throws UsageError.
FormatPtr format_from(const std::string& name, const std::vector<std::string>& options, const Registry& registry);

/// The component that a URL's scheme names, and the rest of the URL. Throws UsageError.
template <typename Component>
std::pair<const Component&, std::string> component_for(const std::string& url,
                                                       const std::vector<Component>& components) {
  for (const Component& component : components) {
    const bool networked = std::ranges::count(component.spec.options, "listen", &OptionSpec::name) > 0;
    if (const std::string scheme = component.spec.name + "://"; networked && url.starts_with(scheme)) {
      return {component, url.substr(scheme.size(), url.size() - scheme.size() - (url.ends_with('/') ? 1 : 0))};
    }
  }
  throw UsageError("expected a URL such as mllp://127.0.0.1:6661");
}

}  // namespace levity::cli
