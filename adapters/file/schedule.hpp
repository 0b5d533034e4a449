#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "engine/values/zone.hpp"

namespace levity::file {

/// When a batch closes: at whichever of these comes first.
struct Schedule {
  std::optional<std::size_t> count;
  /// Since midnight on the wall clock.
  std::vector<std::chrono::minutes> times_of_day;
  std::optional<Duration> age;

  /// For a batch that opens at this instant. A time of day comes once a day; see Zone::instant_of.
  std::optional<Time> due(Time opened, const Zone& zone) const;
};

/// From `6:30` or `18:00`.
std::optional<std::chrono::minutes> time_of_day_from(const std::string& text);

}  // namespace levity::file
