#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "engine/source.hpp"

namespace levity::net {

/// The messages of one frame are stored together.
constexpr std::size_t kMostInFrame = 200'000;
/// Each of them may carry a copy of a heading or an envelope, which a small frame could multiply into gigabytes.
constexpr std::size_t kMostAddedToFrame = 64 * kMiB;

/// Reads a frame as a file of that format is read. Each message gets `meta` as well. Throws Fault unless all of the
/// frame can be cut into messages.
std::vector<Arrival> messages_in(std::string_view frame, const Format& format, const CharsetRules& charsets,
                                 const Log& log, const TextPairs& meta = {});

}  // namespace levity::net
