#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "adapters/file/source/tray.hpp"
#include "engine/source.hpp"

namespace levity::file {

/// How far a file is stored. It is the bookmark of the file's name.
///
/// It counts messages and not bytes, since what a byte means depends on all before it: a header, an open array, a byte
/// order mark. To go on, the file is read from its top, and the checksums show whether its messages are still the same.
struct Place {
  static std::string key_of(const std::string& name) { return "file " + name; }
  static std::optional<Place> from(const std::optional<std::string>& value);
  Bookmark bookmark(const std::string& name) const;

  /// Whether a file with this stamp is the same one, perhaps grown, and not another under its name.
  bool is_in(const Stamp& now) const;

  Stamp stamp;
  std::uint64_t rows = 0;
  /// Of all those messages, and of all but the last.
  std::uint64_t sum = 0;
  std::uint64_t sum_before = 0;
  bool complete = false;
  /// The file has gone by other hands, and the bookmark will expire unless it comes back.
  bool missing = false;
};

}  // namespace levity::file
