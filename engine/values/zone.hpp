#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "engine/support/clock.hpp"

namespace date {
class time_zone;
}

namespace levity {

/// What a clock on the wall shows, with no zone, counted as if it were UTC.
using WallTime = Time;

/// A time zone: a named one, a fixed offset from UTC, or by default the machine's.
class Zone {
 public:
  Zone() = default;
  explicit Zone(std::chrono::minutes offset) : fixed_(offset) {}

  /// By IANA name ("Europe/Oslo") or offset. Throws Fault.
  static Zone named(std::string_view name);

  /// From `Z`, `+01`, `-0330` or `-03:30`. The sign covers the minutes.
  static std::optional<Zone> from_offset(std::string_view text);

  std::chrono::seconds offset_at(Time instant) const;

  /// A wall time that occurs twice is the earlier one. One that the clocks skip takes the offset before the skip.
  Time instant_of(WallTime wall) const;

 private:
  const date::time_zone& rules() const;

  const date::time_zone* named_ = nullptr;
  std::optional<std::chrono::minutes> fixed_;
};

}  // namespace levity
