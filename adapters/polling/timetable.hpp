#pragma once

#include <optional>
#include <string>
#include <vector>

#include "adapters/polling/cron.hpp"
#include "engine/options.hpp"

namespace levity::polling {

/// When to poll or fire: by cron if there is one, and otherwise by interval.
struct Timetable {
  /// `every`, `cron` and `time_zone`. `usual` is the interval if none is given, such as "5s"; without it one of `every`
  /// and `cron` is required.
  static std::vector<OptionSpec> specs(const std::string& usual);
  /// `usual` is what `specs` was told. Throws OptionFault.
  static Timetable from(const Options& options, std::optional<Duration> usual);

  /// The firing after the one at `last`. `fallback` is the channel's zone.
  Time next(Time last, const Zone& fallback) const;
  /// The last firing by `now`, counting from the one at `first`; or `first`, if that is to come.
  Time latest(Time first, Time now, const Zone& fallback) const;

  Duration every{};
  std::optional<Cron> cron = {};
  std::optional<Zone> zone = {};
};

}  // namespace levity::polling
