#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "channels/definition.hpp"
#include "tests/support/folder.hpp"

namespace levity::test {

/// A configuration on disk, loaded as the commands load one.
class Project : public Folder {
 public:
  /// The process's variables, as the loader sees them.
  std::map<std::string, std::string> variables;
  std::string environment;

  /// Writes channels/test.yaml: an MLLP source on its first line, and `rest` from the second.
  void channel(std::string_view rest) const;

  /// Throws Fault, with the diagnostics, if there are errors.
  Configuration load() const;
  /// The diagnostics as `check` shows them, with paths relative to the root.
  std::string check() const;

  /// What the first channel's steps make of a message, which was received at 2027-01-02T12:00:00Z.
  std::vector<std::string> run(std::string_view message) const;
};

/// Runs a list of steps, given as YAML, in a channel whose zone is America/New_York.
std::vector<std::string> run_steps(std::string_view steps, std::string_view message);

/// An expression's value for a message, as text; a list or null as JSON.
std::string evaluate(std::string_view expression, std::string_view message = "MSH|^~\\&|");

/// The description of the Fault that `work` throws, or "no fault".
std::string fault_of(FunctionRef<void()> work);

}  // namespace levity::test
