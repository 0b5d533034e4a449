#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "adapters/polling/feed.hpp"
#include "adapters/polling/timetable.hpp"

namespace levity::schedule {

/// What is done about firings that passed while the engine was not running, or could not store.
enum class Missed : std::uint8_t { kLatest, kAll, kSkip };

/// A poll that stores a message at each firing, and keeps its own time. Without `content` the message is JSON.
polling::Poll firing(const polling::Timetable& timetable, Missed missed, std::optional<std::string> content);

}  // namespace levity::schedule
