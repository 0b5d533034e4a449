#pragma once

#include <any>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "channels/config/workspace.hpp"
#include "channels/definition.hpp"
#include "engine/expression/structure.hpp"
#include "engine/registry.hpp"

namespace levity::config {

template <typename Component>
std::vector<std::string> component_names(const std::vector<Component>& components) {
  std::vector<std::string> names;
  names.reserve(components.size());
  for (const Component& component : components) {
    names.push_back(component.spec.name);
  }
  return names;
}

/// Reads the YAML of one channel by option specs, and compiles it. Faults go to the workspace's diagnostics, and a
/// function that gives nothing has reported why.
class Reader {
 public:
  Reader(const Registry& registry, Workspace& workspace);

  /// `others` are keys that the caller reads itself. Options that cannot be read are left out; see Watch.
  Options options(const Node& map, const std::vector<OptionSpec>& specs, const std::vector<std::string>& others = {});

  /// Tells whether errors have been reported since it was made.
  class Watch {
   public:
    explicit Watch(Reader& reader) : diagnostics_(reader.workspace_.diagnostics()), errors_(diagnostics_.errors()) {}
    bool clean() const { return diagnostics_.errors() == errors_; }

   private:
    const Diagnostics& diagnostics_;
    std::size_t errors_;
  };

  /// Finds the one key of `map` that names a component, reads its options, and calls `use(component, options)`.
  /// `siblings` are the other keys that may stand there.
  template <typename Component, typename Use>
  void component(const Node& map, const std::string& kind, const std::vector<Component>& components,
                 const std::vector<OptionSpec>& siblings, Use use) {
    const auto spec_at = [&](std::size_t index) -> const ComponentSpec& { return components[index].spec; };
    choose(map, kind, component_names(components), spec_at, siblings,
           [&](std::size_t index, const Options& read) { use(components[index], read); });
  }

  /// From a format's name, or a map of its name to its options.
  FormatPtr format(const Node& node);

  /// Calls `work`. A Fault from it is reported at `node`, or at the option under it that the fault names.
  void attempt(const Node& node, FunctionRef<void()> work, bool secret = false);
  void report(const Place& place, std::string cause, std::string fix = {});

  /// Warns of each variable that is read and never set.
  void check_variables();

  /// Reads all that levity.yaml lists by name, whether or not a channel uses it.
  void check_resources();

  /// Among all that it has read.
  const NamedSteps& named_steps() const { return named_steps_; }
  const std::vector<FormatPtr>& formats() const { return formats_; }

  /// A bare expression or text with `${}`, which may give a list. Throws Fault.
  Expression any_expression(const Node& node);

 private:
  void choose(const Node& map, const std::string& kind, const std::vector<std::string>& names,
              FunctionRef<const ComponentSpec&(std::size_t)> spec_at, const std::vector<OptionSpec>& siblings,
              FunctionRef<void(std::size_t, const Options&)> use);
  void read_component(const ComponentSpec& spec, const Node& key, const Node& given,
                      FunctionRef<void(const Options&)> use);
  /// It is read at its first use, and is empty if it has errors.
  std::any made_resource(const ResourceComponent& component, const Node& key, const Node& node);
  /// Throws Fault.
  std::any resource(const std::string& kind, const std::string& name);
  std::any value(const OptionSpec& spec, const Node& node, const Node& parent);
  std::any object(const OptionSpec& spec, const Node& node);
  /// Reads one value or a list of them.
  template <typename Item, typename Read>
  std::vector<Item> each_item(const Node& node, Read read);

  /// These throw Fault.
  std::string text(const Node& node);
  Template compile_template(const Node& node);
  Template content(const Node& node);
  Structure structure(const Node& node);
  std::string variable(const std::string& text);
  Expression expression(const Node& node, OptionType type);
  PathPtr path(const Node& node);
  std::vector<Assignment> assignments(const Node& map);
  NamedTemplates templates(const Node& map);
  Steps steps(const Node& list, bool inner);
  SharedSteps shared_steps(const Node& name, const Node* arguments);
  std::map<std::string, Expression> bind_parameters(const Node& declared, const Node& arguments,
                                                    std::vector<Assignment>& assignments);

  const Registry& registry_;
  Workspace& workspace_;
  Names names_;
  /// The node being compiled.
  const Node* current_ = nullptr;
  bool inside_each_ = false;
  std::vector<std::string> shared_in_use_;
  std::size_t steps_read_ = 0;
  NamedSteps named_steps_;
  std::vector<FormatPtr> formats_;
  std::set<std::string> variables_set_;
  std::map<std::string, Place> variables_read_;
};

/// The options that every step takes, beside its own key.
const std::vector<OptionSpec>& common_step_options();

/// The keys that start with `x-`. At the top of a file they are free, as a home for anchors.
std::vector<std::string> free_keys(const Node& map);

/// The text of a scalar. Throws Fault for a list or a map.
const std::string& scalar(const Node& node);

}  // namespace levity::config
