#pragma once

#include <filesystem>
#include <memory>

#include "engine/store/store.hpp"

namespace levity::sqlite {

/// A position in a small mapped file, so that noting it takes no system call. What the file says is believed only
/// if it was written for this `epoch` and `config`, and is no later than `last_sequence`. Throws std::system_error.
std::unique_ptr<Position> open_lane_file(const std::filesystem::path& path, std::uint64_t epoch, ConfigVersion config,
                                         Sequence last_sequence);

}  // namespace levity::sqlite
