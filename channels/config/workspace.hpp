#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "channels/config/yaml.hpp"
#include "engine/registry.hpp"
#include "engine/store/records.hpp"

namespace levity::config {

/// Gives a variable of the process.
using ProcessEnvironment = std::function<std::optional<std::string>(const std::string& name)>;

/// A configuration's folder: its files, its environment and its secrets.
class Workspace {
 public:
  Workspace(std::filesystem::path root, ProcessEnvironment process, Diagnostics& diagnostics)
      : root_(std::move(root)), process_(std::move(process)), diagnostics_(diagnostics) {}

  const std::filesystem::path& root() const { return root_; }
  Diagnostics& diagnostics() { return diagnostics_; }

  /// The YAML files of a folder under the root, by name without the extension. Throws Fault if two share one.
  std::map<std::string, std::filesystem::path> yaml_files(const std::string& folder) const;

  /// These four throw Fault.
  std::optional<Node> read_yaml(const std::filesystem::path& path, bool secret = false);
  std::string read_bytes(const std::filesystem::path& path);
  std::string environment(const std::string& name);
  std::string secret(const std::string& name);

  /// For compiling expressions. They refer to this workspace.
  Names names(const Registry& registry);

  /// Takes the variables of `environments/NAME.yaml`. Throws Fault.
  void use_environment(const std::string& name);

  /// A hash of every file and variable that has been read. Set it back to start afresh from an earlier point.
  ConfigVersion version = 0;

 private:
  std::filesystem::path root_;
  ProcessEnvironment process_;
  Diagnostics& diagnostics_;
  std::string environment_name_;
  std::map<std::string, std::string> variables_;
};

}  // namespace levity::config
