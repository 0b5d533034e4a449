#pragma once

#include <any>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/expression/template.hpp"
#include "engine/fault.hpp"

namespace levity {

/// Each type says how YAML is read, and which C++ type Options::get then gives.
enum class OptionType : std::uint8_t {
  kText,         // std::string
  kTexts,        // std::vector<std::string>, from one or a list
  kChoice,       // std::string, one of OptionSpec::choices
  kBoolean,      // bool
  kCount,        // std::size_t
  kSize,         // std::size_t, from "64MiB"
  kDuration,     // Duration, from "30s"
  kHex,          // std::string, the bytes of "1C 0D"
  kAddress,      // Address
  kZone,         // Zone
  kCharset,      // Charset
  kPattern,      // Pattern
  kFile,         // LoadedFile, by a path relative to the configuration's root
  kCondition,    // Expression, with one value
  kExpression,   // Expression, from a bare expression or from text with `${}`
  kTemplate,     // Template
  kContent,      // Template, from text or from YAML's lists and maps
  kFormat,       // FormatPtr, from a format's name, or from a map of its name to its options
  kTemplates,    // NamedTemplates
  kVariable,     // std::string, the NAME of a `var.NAME` that the component sets
  kPath,         // PathPtr
  kPaths,        // std::vector<PathPtr>, from one or a list
  kAssignments,  // std::vector<Assignment>
  kSteps,        // Steps
  kInnerSteps,   // Steps that act on part of a message, and so cannot drop or replace it
  kSharedSteps,  // SharedSteps, by the name of a file in steps/; the sibling option `with` has its arguments
  kObject,       // Options, by OptionSpec::members; `true` or nothing gives their defaults, and `false` no value
  kResource,     // What ResourceComponent::make gave, by its name under the key of levity.yaml in OptionSpec::choices
  kObjects,      // std::vector<Options>, each by OptionSpec::members
  kOwn,          // Read by the loader itself
};

struct Address {
  std::string host;
  std::uint16_t port = 0;

  std::string text() const {
    return (host.find(':') == std::string::npos ? host : '[' + host + ']') + ':' + std::to_string(port);
  }
};

struct LoadedFile {
  std::string name;
  std::string content;
};

using NamedTemplates = std::vector<std::pair<std::string, Template>>;

/// To a path, or else to the variable of that name.
struct Assignment {
  PathPtr path;
  std::string variable;
  Template value;
};

/// The one declaration of an option. Loading, `check` and the reference pages all come from it.
struct OptionSpec {
  std::string name;
  OptionType type;
  std::string help;
  /// As a user would write it. Without one the option may be absent, unless it is required.
  std::string fallback = {};
  bool required = false;
  /// Its value is never shown.
  bool secret = false;
  std::vector<std::string> choices = {};
  std::vector<OptionSpec> members = {};
};

std::vector<OptionSpec> concatenate(std::initializer_list<std::vector<OptionSpec>> lists);

/// Thrown by a factory for a value that has the right type and still will not do. The loader adds its place.
class OptionFault : public Fault {
 public:
  /// An empty `option` means the component as a whole.
  OptionFault(std::string option, const std::string& cause, std::string fix = {})
      : Fault(cause, std::move(fix)), option_(std::move(option)) {}
  const std::string& option() const { return option_; }

 private:
  std::string option_;
};

/// A component's options, checked against its specs and compiled.
class Options {
 public:
  void set(const std::string& name, std::any value) {
    if (value.has_value()) {
      values_[name] = std::move(value);
    }
  }
  bool has(const std::string& name) const { return values_.contains(name); }

  /// For an option that is required or has a default.
  template <typename Type>
  const Type& get(const std::string& name) const {
    return std::any_cast<const Type&>(values_.at(name));
  }

  template <typename Type>
  std::optional<Type> find(const std::string& name) const {
    return has(name) ? std::optional<Type>(get<Type>(name)) : std::nullopt;
  }

  /// Which of `names` is given. Throws OptionFault unless exactly one is.
  std::string one_of(const std::vector<std::string>& names) const;

  /// The configuration's root folder, against which relative paths are read.
  std::string root;

 private:
  std::map<std::string, std::any> values_;
};

}  // namespace levity
