#pragma once

#include <atomic>
#include <filesystem>
#include <memory>

#include "engine/store/changes.hpp"
#include "engine/store/store.hpp"

/// Failures throw std::system_error.
namespace levity::sqlite {

/// A position in a small mapped file, so that noting it takes no system call. What the file says is believed only
/// if it was written for this `epoch` and `config`. Each note carries the database's `commits` at that moment.
std::unique_ptr<Position> open_lane_file(const std::filesystem::path& path, std::uint64_t epoch, ConfigVersion config,
                                         const std::atomic<std::uint64_t>& commits);

/// Removes the files that have seen more than the database has, as when that was restored from a backup: they would
/// vouch for refusals that it has forgotten, and for new messages that get old ids. Returns whether there were any.
bool remove_lane_files_ahead_of(const Standing& standing, const std::filesystem::path& folder);

}  // namespace levity::sqlite
