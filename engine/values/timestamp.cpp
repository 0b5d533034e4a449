#include "engine/values/timestamp.hpp"

#include <date/date.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "engine/fault.hpp"
#include "engine/support/pattern.hpp"
#include "engine/support/text.hpp"

namespace levity {
namespace {

namespace chrono = std::chrono;

constexpr std::size_t kUnits = 6;
constexpr std::size_t kMostDecimals = 6;
constexpr std::array<std::string_view, kUnits> kUnitNames{"year", "month", "day", "hour", "minute", "second"};
constexpr std::array<std::int64_t, kUnits> kUnitSeconds{31'556'952, 2'629'746, 86'400, 3'600, 60, 1};

std::size_t index_of(TimeUnit unit) { return static_cast<std::size_t>(unit); }
chrono::seconds length_of(TimeUnit unit) { return chrono::seconds(kUnitSeconds.at(index_of(unit))); }
date::year_month_day day_of(WallTime wall) { return chrono::floor<date::days>(wall); }

std::string_view take_digits(std::string_view& text, std::size_t most) {
  const std::string_view digits = text.substr(0, std::min(most, text.find_first_not_of("0123456789")));
  text.remove_prefix(digits.size());
  return digits;
}

/// The finest unit that a strptime pattern reads.
TimeUnit precision_of(std::string_view pattern) {
  constexpr std::array<std::string_view, kUnits> kLetters{"", "mbBh", "deFDjx", "HI", "MR", "STrXc"};
  std::size_t finest = 0;
  for (auto at = pattern.find('%'); at != std::string_view::npos; at = pattern.find('%', at + 1)) {
    at = std::min(pattern.find_first_not_of("0123456789EO", at + 1), pattern.size() - 1);
    for (std::size_t unit = finest; unit < kUnits; ++unit) {
      finest = kLetters.at(unit).find(pattern[at]) == std::string_view::npos ? finest : unit;
    }
  }
  return static_cast<TimeUnit>(finest);
}

}  // namespace

TimeUnit time_unit_named(std::string_view name) {
  const auto* found = std::ranges::find(kUnitNames, name.substr(0, name.size() - (name.ends_with('s') ? 1 : 0)));
  if (found == kUnitNames.end()) {
    throw Fault("the unit of time must be years, months, days, hours, minutes or seconds", quote(name));
  }
  return static_cast<TimeUnit>(found - kUnitNames.begin());
}

/// A wall time as its numbers, from the year down to the second.
struct Timestamp::Fields {
  std::array<int, kUnits> numbers{0, 1, 1, 0, 0, 0};

  static Fields of(WallTime wall) {
    const date::year_month_day day = day_of(wall);
    const date::hh_mm_ss time(chrono::floor<chrono::seconds>(wall) - date::sys_days(day));
    return {{static_cast<int>(day.year()), static_cast<int>(static_cast<unsigned>(day.month())),
             static_cast<int>(static_cast<unsigned>(day.day())), static_cast<int>(time.hours().count()),
             static_cast<int>(time.minutes().count()), static_cast<int>(time.seconds().count())}};
  }

  /// Takes as many numbers as `text` starts with, and returns how many.
  std::size_t read(std::string_view& text) {
    constexpr std::array<std::string_view, kUnits> kIsoMarks{"", "-", "-", "T ", ":", ":"};
    const bool iso = text.size() > 6 && text[4] == '-' && (text.size() == 7 || text[7] == '-');
    for (std::size_t unit = 0; unit < kUnits; ++unit) {
      std::string_view rest = text;
      if (!rest.empty() && (iso || rest[0] == 'T') && kIsoMarks.at(unit).find(rest[0]) != std::string_view::npos) {
        rest.remove_prefix(1);
      }
      const std::size_t width = unit == 0 ? 4 : 2;
      const std::string_view digits = take_digits(rest, width);
      if (digits.size() != width) {
        return unit;
      }
      numbers.at(unit) = std::stoi(std::string(digits));
      text = rest;
    }
    return kUnits;
  }

  std::optional<WallTime> wall() const {
    const auto [year, month, day, hour, minute, second] = numbers;
    const date::year_month_day calendar = date::year(year) / month / day;
    if (!calendar.ok() || hour > 23 || minute > 59 || second > 59) {
      return std::nullopt;
    }
    return date::sys_days(calendar) + chrono::hours(hour) + chrono::minutes(minute) + chrono::seconds(second);
  }
};

Timestamp::Timestamp(Time instant, const Zone& zone) : zone_(zone) {
  set_instant(chrono::floor<chrono::seconds>(instant));
}

void Timestamp::set_wall(WallTime wall) {
  wall_ = wall;
  instant_ = zone_.instant_of(wall);
}

void Timestamp::set_instant(Time instant) {
  instant_ = instant;
  wall_ = instant + zone_.offset_at(instant);
}

std::optional<Timestamp> Timestamp::parse(std::string_view text, const Zone& zone) {
  text = trim(text);
  Fields fields;
  const std::size_t units = fields.read(text);
  std::string fraction;
  if (units == kUnits && text.size() > 1 && text[0] == '.' && is_digit(text[1])) {
    text.remove_prefix(1);
    fraction = take_digits(text, text.size()).substr(0, kMostDecimals);
  }
  const auto wall = fields.wall();
  const auto own_zone = text.empty() ? zone : Zone::from_offset(text);
  if (units == 0 || !wall || !own_zone) {
    return std::nullopt;
  }
  Timestamp time(Time(), *own_zone);
  time.precision_ = static_cast<TimeUnit>(units - 1);
  time.decimals_ = static_cast<std::uint8_t>(fraction.size());
  time.shows_offset_ = !text.empty();
  fraction.resize(kMostDecimals, '0');
  time.set_wall(*wall + chrono::microseconds(std::stoi(fraction)));
  return time;
}

std::optional<Timestamp> Timestamp::parse(std::string_view text, const std::string& pattern, const Zone& zone) {
  if (pattern.find("%Z") != std::string::npos) {
    throw Fault("a zone's abbreviation (%Z) does not tell its offset; use %z");
  }
  // The library counts a width, and the digits within it, in an int.
  if (static const Pattern wide(R"(%\d\d)"); wide.found_in(pattern)) {
    throw Fault("a width in a time's pattern can be 9 at most");
  }
  const TimeUnit precision = precision_of(pattern);
  std::string input(trim(text));
  std::string whole_pattern = pattern;
  // The library wants a whole date. The end mark shows that all of the text was read.
  if (precision < TimeUnit::kDay) {
    input += precision == TimeUnit::kYear ? " 1 1" : " 1";
    whole_pattern += precision == TimeUnit::kYear ? " %m %d" : " %d";
  }
  std::istringstream stream(input + '\x1F');
  date::local_time<chrono::microseconds> wall;
  chrono::minutes offset = chrono::minutes::min();
  date::from_stream(stream, (whole_pattern + '\x1F').c_str(), wall, static_cast<std::string*>(nullptr), &offset);
  if (stream.fail() || day_of(WallTime(wall.time_since_epoch())).year() < date::year(1000)) {
    return std::nullopt;
  }
  const bool has_offset = offset != chrono::minutes::min();
  Timestamp time(Time(), has_offset ? Zone(offset) : zone);
  time.precision_ = precision;
  time.shows_offset_ = has_offset;
  time.set_wall(WallTime(wall.time_since_epoch()));
  const std::string fraction = fmt::format("{:06}", (wall - chrono::floor<chrono::seconds>(wall)).count());
  time.decimals_ = static_cast<std::uint8_t>(fraction.find_last_not_of('0') + 1);
  return time;
}

std::string Timestamp::text() const {
  const auto numbers = Fields::of(wall_).numbers;
  std::string text = fmt::format("{:04}{:02}", numbers[0], fmt::join(numbers.begin() + 1, numbers.end(), ""));
  text.resize(4 + 2 * index_of(precision_));
  if (decimals_ > 0) {
    text += fmt::format(".{:06}", (wall_ - chrono::floor<chrono::seconds>(wall_)).count()).substr(0, decimals_ + 1U);
  }
  return shows_offset_ ? text + format("%z") : text;
}

std::string Timestamp::iso() const {
  if (is_date()) {
    return format("%F").substr(0, 4 + 3 * index_of(precision_));
  }
  const std::string fraction = decimals_ > 0 ? text().substr(14, decimals_ + 1U) : "";
  return format("%FT%T") + fraction + format("%Ez");
}

std::string Timestamp::format(const std::string& pattern) const {
  const auto offset = chrono::floor<chrono::seconds>(wall_ - instant_);
  const date::local_seconds wall(chrono::floor<chrono::seconds>(wall_).time_since_epoch());
  std::ostringstream stream;
  if (!date::to_stream(stream, pattern.c_str(), wall, nullptr, &offset)) {
    throw Fault("a time cannot be written by this pattern", quote(pattern));
  }
  return stream.str();
}

Timestamp Timestamp::in(const Zone& zone) const {
  Timestamp moved = *this;
  if (!is_date()) {
    moved.zone_ = zone;
    moved.shows_offset_ = true;
    moved.set_instant(instant_);
    if (Fields::of(moved.wall_).numbers[index_of(TimeUnit::kMinute)] != 0) {
      moved.precision_ = std::max(precision_, TimeUnit::kMinute);
    }
  }
  return moved;
}

Timestamp Timestamp::truncated(TimeUnit unit) const {
  Timestamp cut = *this;
  cut.precision_ = std::min(precision_, unit);
  cut.decimals_ = 0;
  cut.shows_offset_ = shows_offset_ && !cut.is_date();
  Fields fields;
  std::copy_n(Fields::of(wall_).numbers.begin(), index_of(cut.precision_) + 1, fields.numbers.begin());
  const WallTime wall = fields.wall().value_or(wall_);
  if (cut.is_date()) {
    cut.set_wall(wall);
  } else {
    cut.set_instant(instant_ - (wall_ - wall));
  }
  return cut;
}

Timestamp Timestamp::plus(std::int64_t count, TimeUnit unit) const {
  const std::int64_t most = 10'000 * length_of(TimeUnit::kYear) / length_of(unit);
  count = std::clamp(count, -most, most);
  Timestamp moved = *this;
  moved.precision_ = std::max(precision_, unit);
  if (unit > TimeUnit::kDay) {
    moved.set_instant(instant_ + count * length_of(unit));
  } else if (unit == TimeUnit::kDay) {
    moved.set_wall(wall_ + count * length_of(unit));
  } else {
    const date::year_month_day from = day_of(wall_);
    const auto month = from.year() / from.month() + date::months(unit == TimeUnit::kYear ? count * 12 : count);
    const auto day = month / std::min(from.day(), (month / date::last).day());
    moved.set_wall(wall_ + (date::sys_days(day) - date::sys_days(from)));
  }
  if (const int year = Fields::of(moved.wall_).numbers[0]; year < 0 || year > 9999) {
    throw Fault("a time is outside the years 0000 to 9999");
  }
  return moved;
}

std::int64_t Timestamp::until(const Timestamp& end, TimeUnit unit) const {
  if (unit > TimeUnit::kDay) {
    return (end.instant_ - instant_) / length_of(unit);
  }
  const bool dates = is_date() || end.is_date();
  const WallTime from = dates ? truncated(TimeUnit::kDay).wall_ : wall_;
  const WallTime to = dates ? end.truncated(TimeUnit::kDay).wall_ : end.in(zone_).wall_;
  if (unit == TimeUnit::kDay) {
    return (to - from) / length_of(unit);
  }
  const auto early = Fields::of(std::min(from, to)).numbers;
  const auto late = Fields::of(std::max(from, to)).numbers;
  const bool short_of_a_month =
      std::lexicographical_compare(late.begin() + 2, late.end(), early.begin() + 2, early.end());
  const int months = (late[0] - early[0]) * 12 + late[1] - early[1] - (short_of_a_month ? 1 : 0);
  const std::int64_t whole = unit == TimeUnit::kYear ? months / 12 : months;
  return to < from ? -whole : whole;
}

int Timestamp::compare(const Timestamp& other) const {
  const auto difference = is_date() || other.is_date()
                              ? truncated(TimeUnit::kDay).wall_ - other.truncated(TimeUnit::kDay).wall_
                              : instant_ - other.instant_;
  return static_cast<int>(std::clamp<std::int64_t>(difference.count(), -1, 1));
}

}  // namespace levity
