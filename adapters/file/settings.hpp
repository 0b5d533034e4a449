#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "engine/expression/template.hpp"

namespace levity::file {

/// The options that hold for single files, appending and batches alike.
struct Settings {
  Template path;
  std::filesystem::path root;
  std::optional<std::filesystem::path> staging;
  std::string exists;
  std::optional<std::string> separator;
  mode_t permissions;

  /// The absolute path that the template gives. Throws Fault.
  std::filesystem::path path_for(const Context& context) const;
  /// Creates a folder, if need be, that whoever may read the files can enter.
  void prepare(const std::filesystem::path& folder) const;
  /// Where a file that is to have this path is written first. `tag` tells it from other drafts.
  std::filesystem::path draft_for(const std::filesystem::path& file, std::uint64_t tag) const;
  /// Offers `take` each name that `exists` allows for a file, until it returns true. Returns that name.
  std::optional<std::filesystem::path> choose_name(const std::filesystem::path& file,
                                                   FunctionRef<bool(const std::filesystem::path&)> take) const;
};

}  // namespace levity::file
