#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "engine/store/changes.hpp"
#include "engine/support/file.hpp"

namespace levity::sqlite {

/// Holds arrivals from their sync until the database has committed them. One write into space that is already
/// allocated is the least that a reply can wait for; a SQLite commit costs about a quarter more.
///
/// There are two files. One is filled with checksummed records while the other's become obsolete; then they swap.
/// Failures throw std::system_error.
class Journal {
 public:
  Journal(const std::filesystem::path& folder, std::uint64_t epoch);

  /// The whole records that are later than `committed`, in order. Commit them before the first write.
  Changes recover(Sequence committed) const;

  /// Writes and syncs a group's arrivals and state. After a failure the same place is written again, so that no
  /// later record depends on pages that the kernel may have dropped.
  void write(const Changes& group, Sequence committed);

 private:
  struct Half {
    File file;
    Sequence last = 0;
  };

  void swap_if_due(Sequence committed);

  std::array<Half, 2> halves_;
  std::uint64_t epoch_;
  std::size_t current_ = 0;
  std::uint64_t offset_ = 0;
  std::string buffer_;
};

}  // namespace levity::sqlite
