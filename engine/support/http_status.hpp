#pragma once

#include <optional>
#include <string_view>

#include "engine/support/text.hpp"

namespace levity {

/// The status that `code` is, if a final reply of HTTP can have it. A destination's `AA` or SQLSTATE is none.
inline std::optional<int> http_status(std::string_view code) {
  constexpr int kLowest = 200;
  constexpr int kHighest = 599;
  const auto number = code.size() == 3 ? parse_integer(code) : std::nullopt;
  return number && *number >= kLowest && *number <= kHighest ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

}  // namespace levity
