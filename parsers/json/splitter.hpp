#pragma once

#include <cstdint>
#include <memory>

#include "engine/format.hpp"

namespace levity::json {

/// When an array at the top of a file gives a message for each item.
enum class Arrays : std::uint8_t { kOfObjects, kAlways, kNever };

/// For one document, several in a row, or JSON Lines.
std::unique_ptr<Splitter> make_splitter(Arrays arrays);

}  // namespace levity::json
