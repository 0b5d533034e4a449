#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/options.hpp"

namespace levity::file {

/// Which files a source takes, when, and what becomes of them.
struct SourceSettings {
  enum class After : std::uint8_t { kArchive, kDelete, kLeave };

  /// The default folders, in `folder`.
  static constexpr const char* kArchive = "archive";
  static constexpr const char* kErrors = "errors";

  static std::vector<OptionSpec> specs();
  /// Throws OptionFault.
  static SourceSettings from(const Options& options);

  /// These take a file's own name.
  bool takes(const std::string& name) const;
  bool is_marker(const std::string& name) const;
  std::string base_of_marker(const std::string& name) const { return name.substr(0, name.size() - marker.size()); }
  /// The same as `takes`, for an absolute path and by its spelling.
  bool takes_path(const std::filesystem::path& file) const;

  /// Where files lie that are done with. The default folders count whatever the settings, since they may hold files
  /// from before those were changed.
  std::vector<std::filesystem::path> finished_folders() const;

  /// Folders are absolute and have no final slash.
  std::filesystem::path folder;
  std::string glob;
  std::vector<std::string> ignore;
  bool recursive = false;
  bool by_name = true;
  Duration steady_for{};
  /// The ending of a marker's name, or nothing.
  std::string marker;
  After after = After::kArchive;
  std::filesystem::path archive;
  /// Without it, a bad file stays where it is.
  std::optional<std::filesystem::path> errors;
};

/// Whether `path` is `folder` or lies below it, by their spelling.
bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace levity::file
