#pragma once

#include <bitset>
#include <optional>
#include <string_view>

#include "engine/values/zone.hpp"

namespace levity::polling {

/// Times on the wall clock, as docs/schedules.md describes them.
class Cron {
 public:
  /// Throws Fault, also if it would never fire.
  static Cron parse(std::string_view text);
  static Cron daily(std::chrono::minutes since_midnight);

  /// The first firing later than `after`.
  ///
  /// A time that the clocks skip or repeat fires once, as Zone::instant_of has it. Only an expression for every hour of
  /// the day fires in both runs of a repeated hour, so that it keeps its pace.
  Time next(Time after, const Zone& zone) const;

  /// Which numbers of a field are chosen.
  using Set = std::bitset<64>;

 private:
  Cron() = default;

  bool fires_on(std::chrono::sys_days day) const;
  std::optional<std::chrono::seconds> first_time_from(std::chrono::seconds earliest) const;
  std::optional<WallTime> next_on_wall(WallTime after) const;

  Set seconds_;
  Set minutes_;
  Set hours_;
  /// Day 0 stands for the month's last.
  Set days_;
  Set months_;
  Set weekdays_;
  /// Both fields for the day are restricted, and it is enough that one fits.
  bool either_day_ = false;
};

}  // namespace levity::polling
