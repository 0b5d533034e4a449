#pragma once

#include <filesystem>
#include <optional>

#include "engine/support/file.hpp"

namespace levity::sqlite {

/// A data folder, made private to its user and locked for as long as this lives.
class DataFolder {
 public:
  /// Without a `reserve`, it is 256 MiB or a twentieth of the disk, whichever is less.
  /// Throws Fault if another process holds the folder, and std::system_error.
  DataFolder(std::filesystem::path path, std::optional<std::size_t> reserve);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path lanes() const { return path_ / "lanes"; }

  /// Whether that much can be written and still leave the reserve.
  bool has_room_for(std::size_t bytes) const;

 private:
  std::filesystem::path path_;
  File lock_;
  std::optional<std::size_t> reserve_;
};

}  // namespace levity::sqlite
