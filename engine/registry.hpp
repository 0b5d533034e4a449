#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/destination.hpp"
#include "engine/format.hpp"
#include "engine/options.hpp"
#include "engine/source.hpp"
#include "engine/step.hpp"

namespace levity {

/// All that is declared about a component.
struct ComponentSpec {
  /// The key that chooses it in YAML.
  std::string name;
  std::string help;
  /// YAML for the reference page.
  std::string example;
  std::vector<OptionSpec> options;
  /// The option that a value given in place of the options stands for, as in `split: OBX`.
  std::string shorthand = {};
};

struct StepComponent {
  ComponentSpec spec;
  std::function<std::shared_ptr<const Step>(const Options&)> make;
  /// Whether it drops, multiplies or replaces the message, and so is refused inside `each`. By default, never.
  std::function<bool(const Options&)> whole_message = {};
};

inline bool always(const Options& /*options*/) { return true; }

struct SourceComponent {
  ComponentSpec spec;
  std::function<SourceFactory(const Options&)> make;
};

struct DestinationComponent {
  ComponentSpec spec;
  std::function<DestinationFactory(const Options&)> make;
};

/// Things that levity.yaml lists by name, under the spec's name, and that channels share.
struct ResourceComponent {
  ComponentSpec spec;
  std::function<std::any(const std::string& name, const Options&)> make;
};

struct FormatComponent {
  ComponentSpec spec;
  std::function<FormatPtr(const Options&)> make;
  /// With default options, if it can do without any. It compiles the format's paths, and `build` uses it.
  FormatPtr plain = {};
  /// Of its files, in small letters and with the dot.
  std::vector<std::string> extensions = {};
  /// `build` can make it from YAML's lists and maps.
  bool structured = false;
};

/// Every component of this build. `make` throws Fault for options that will not do, and does no I/O.
struct Registry {
  std::vector<FormatComponent> formats;
  std::vector<SourceComponent> sources;
  std::vector<StepComponent> steps;
  std::vector<DestinationComponent> destinations;
  std::vector<ResourceComponent> resources;
};

/// Shared steps, compiled for one `use`. Arguments that depend on the message are put in variables first.
struct SharedSteps {
  std::vector<Assignment> arguments;
  Steps steps;
};

}  // namespace levity
