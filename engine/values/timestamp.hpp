#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/values/zone.hpp"

namespace levity {

enum class TimeUnit : std::uint8_t { kYear, kMonth, kDay, kHour, kMinute, kSecond };

/// By name, singular or plural. Throws Fault.
TimeUnit time_unit_named(std::string_view name);

/// A time as HL7 has it: known only to some precision, and with or without an offset.
/// One that is no finer than a day is a bare date, and no zone ever shifts it.
class Timestamp {
 public:
  /// An instant as a clock in `zone` shows it, to the second.
  Timestamp(Time instant, const Zone& zone);

  /// Reads HL7's `YYYY[MM[DD[HH[MM[SS[.SSSS]]]]]][+ZZZZ]`, or ISO 8601. Without an offset it is in `zone`.
  static std::optional<Timestamp> parse(std::string_view text, const Zone& zone);

  /// Reads by a strptime pattern, which also gives the precision. Throws Fault for a pattern with `%Z`.
  static std::optional<Timestamp> parse(std::string_view text, const std::string& pattern, const Zone& zone);

  /// In HL7's spelling, with an offset if it came with one.
  std::string text() const;
  /// In ISO 8601. Anything finer than a date has seconds and an offset.
  std::string iso() const;
  /// By a strftime pattern. Throws Fault.
  std::string format(const std::string& pattern) const;

  Time instant() const { return instant_; }
  /// The zone that was written in the text, if one was.
  std::optional<Zone> written_zone() const { return shows_offset_ ? std::optional(zone_) : std::nullopt; }

  Timestamp in(const Zone& zone) const;
  Timestamp truncated(TimeUnit unit) const;

  /// Days, months and years move the calendar, ending on the month's last day if need be. Smaller units elapse.
  Timestamp plus(std::int64_t count, TimeUnit unit) const;

  /// Whole units from this time to `end`; negative if `end` is earlier.
  std::int64_t until(const Timestamp& end, TimeUnit unit) const;

  /// Negative, zero or positive. Beside a bare date, a time counts as its own calendar day.
  int compare(const Timestamp& other) const;

 private:
  struct Fields;

  bool is_date() const { return precision_ <= TimeUnit::kDay; }
  void set_wall(WallTime wall);
  void set_instant(Time instant);

  Time instant_;
  WallTime wall_;
  Zone zone_;
  TimeUnit precision_ = TimeUnit::kSecond;
  std::uint8_t decimals_ = 0;
  bool shows_offset_ = true;
};

}  // namespace levity
