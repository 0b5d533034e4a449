#pragma once

#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "adapters/file/source/source_settings.hpp"
#include "adapters/file/source/tray.hpp"

namespace levity::file {

/// The marker files of one listing.
class Markers {
 public:
  Markers() = default;
  /// Takes the markers out of `listing`.
  Markers(const SourceSettings& settings, std::vector<Listed>& listing);

  /// Whether the file has a marker, or needs none.
  bool release(const Listed& file) const;

  /// The file is gone. Returns the markers that no other file needs.
  std::vector<Listed> spent_by(const Listed& file);

 private:
  struct Marker {
    Listed file;
    std::size_t users = 0;
  };

  bool needed_ = false;
  /// By their names without the ending.
  std::unordered_map<std::string, Marker> markers_;
};

}  // namespace levity::file
