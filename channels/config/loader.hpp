#pragma once

#include <filesystem>
#include <string>

#include "channels/config/workspace.hpp"
#include "channels/definition.hpp"

namespace levity::config {

struct LoadRequest {
  /// A configuration's folder, or one channel's file.
  std::filesystem::path path;
  /// The name of a file in `environments/`, or empty.
  std::string environment;
  ProcessEnvironment process;
};

/// The result may be used only if `diagnostics` has no errors. Throws Fault for what has no place in a file, such
/// as a path that does not exist.
Configuration load(const LoadRequest& request, const Registry& registry, Diagnostics& diagnostics);

}  // namespace levity::config
