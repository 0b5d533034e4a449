#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "channels/config/workspace.hpp"
#include "channels/definition.hpp"

namespace levity::config {

struct LoadRequest {
  /// A configuration's folder, or one channel's file.
  std::filesystem::path path;
  /// The name of a file in `environments/`, or empty.
  std::string environment;
  ProcessEnvironment process;
  std::optional<StandIns> stand_ins = {};
};

/// The result may be used only if `diagnostics` has no errors. Throws Fault for what has no place in a file, such
/// as a path that does not exist.
Configuration load(const LoadRequest& request, const Registry& registry, Diagnostics& diagnostics);

/// The workspace that `load` reads from. Throws Fault.
Workspace open_workspace(const LoadRequest& request, Diagnostics& diagnostics);

/// `NAME.test.yaml` and `NAME.TOPIC.test.yaml` hold tests of the channel in `NAME.yaml` beside them.
struct TestFile {
  std::filesystem::path path;
  /// Empty if there is none.
  std::filesystem::path channel;
};

bool is_test_file(const std::filesystem::path& path);

/// Those of a configuration's folder or of one channel's file, or the one that is named. Throws Fault.
std::vector<TestFile> find_tests(const std::filesystem::path& path);

}  // namespace levity::config
