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

/// What a test gives in place of the machine's own.
struct StandIns {
  /// These come before the process's variables.
  std::map<std::string, std::string> variables = {};
  /// No other secret is read, because a test's report shows what it finds.
  std::map<std::string, std::string> secrets = {};
  Zone zone = Zone(std::chrono::minutes(0));
};

/// By name without the extension. Throws Fault if two share one.
std::map<std::string, std::filesystem::path> yaml_files_in(const std::filesystem::path& folder);

/// A configuration's folder: its files, its environment and its secrets.
class Workspace {
 public:
  Workspace(std::filesystem::path root, ProcessEnvironment process, Diagnostics& diagnostics)
      : root_(std::move(root)), process_(std::move(process)), diagnostics_(diagnostics) {}

  const std::filesystem::path& root() const { return root_; }
  Diagnostics& diagnostics() { return diagnostics_; }

  /// Of a folder under the root.
  std::map<std::string, std::filesystem::path> yaml_files(const std::string& folder) const {
    return yaml_files_in(root_ / folder);
  }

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
  std::optional<StandIns> stand_ins;
  /// levity.yaml, and what has been made of the things that it lists, by kind and name.
  Node settings;
  std::map<std::pair<std::string, std::string>, std::any> resources;

 private:
  std::string how_to_set() const;

  std::filesystem::path root_;
  ProcessEnvironment process_;
  Diagnostics& diagnostics_;
  std::string environment_name_;
  std::map<std::string, std::string> variables_;
};

}  // namespace levity::config
