#pragma once

#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/registry.hpp"

namespace levity::cli {

constexpr int kSuccess = 0;
constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

/// The command line cannot be meant as it stands.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Parameter {
  /// `CONFIG`, `FILE...`, `--trace` `--data DIR`, or `--option X...`, which may repeat. An operand is required.
  std::string usage;
  std::string help;
};

inline std::vector<Parameter> operator+(std::vector<Parameter> first, const std::vector<Parameter>& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

/// What was given for a command's parameters, by the first word of each one's usage, without dots.
class Arguments {
 public:
  std::vector<std::string>& slot(const std::string& name) { return values_[name]; }

  const std::vector<std::string>& all(const std::string& name) const { return values_.at(name); }
  bool has(const std::string& name) const { return !all(name).empty(); }
  /// Empty if it was not given.
  std::string one(const std::string& name) const { return has(name) ? all(name).back() : ""; }

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

/// Parsing, `--help` and the reference page all come from this declaration.
struct Command {
  std::string name;
  std::string help;
  std::vector<Parameter> parameters = {};
  /// Returns the exit status. It may throw UsageError, and any other exception for a failure.
  std::function<int(const Arguments&, const Registry&)> run = {};
  /// In place of `run`.
  std::vector<Command> subcommands = {};
};

Command run_command();
Command check_command();
Command try_command();
Command test_command();
Command get_command();
Command fields_command();
Command convert_command();
Command send_command();
Command listen_command();
Command queue_command();
Command schema_command();
Command reference_command();

std::vector<Command> all_commands();

}  // namespace levity::cli
