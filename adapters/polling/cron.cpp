#include "adapters/polling/cron.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity::polling {
namespace {

namespace chrono = std::chrono;

/// A leap day falls on each day of the week within 40 years.
constexpr chrono::days kHorizon{41 * 366};
constexpr std::size_t kLastDay = 0;
constexpr std::size_t kHoursInDay = 24;
constexpr int kOtherSunday = 7;

struct Field {
  std::string_view name;
  int least;
  int most;
  /// From `least` on.
  std::string_view names = {};
};

constexpr Field kSecond{"second", 0, 59};
constexpr Field kMinute{"minute", 0, 59};
constexpr Field kHour{"hour", 0, 23};
constexpr Field kDay{"day of the month", 1, 31};
constexpr Field kMonth{"month", 1, 12,
                       "january february march april may june july august september october november december"};
constexpr Field kWeekday{"day of the week", 0, kOtherSunday,
                         "sunday monday tuesday wednesday thursday friday saturday"};

std::vector<std::string> words_of(std::string_view text) {
  std::istringstream stream{std::string(text)};
  std::vector<std::string> words;
  for (std::string word; stream >> word;) {
    words.push_back(word);
  }
  return words;
}

[[noreturn]] void refuse(const Field& field, std::string_view text, const std::string& fix) {
  throw Fault(fmt::format("{} will not do for the {}", quote(text), field.name), fix);
}

int value_of(std::string_view text, const Field& field) {
  constexpr std::size_t kShortName = 3;
  int value = field.least;
  for (const std::string& name : words_of(field.names)) {
    if (text == name || text == name.substr(0, kShortName)) {
      return value;
    }
    ++value;
  }
  const auto number = all_digits(text) ? parse_integer(text) : std::nullopt;
  if (!number || *number < field.least || *number > field.most) {
    refuse(field, text,
           fmt::format("write `*`, or {} to {}{}{}", field.least, field.most, field.names.empty() ? "" : ", or a name",
                       &field == &kWeekday ? "; 0 and 7 are Sunday" : ""));
  }
  return static_cast<int>(*number);
}

int step_of(std::string_view item, const Field& field) {
  const std::size_t slash = item.find('/');
  const auto step = slash == std::string_view::npos ? 1 : parse_integer(item.substr(slash + 1)).value_or(0);
  if (step < 1 || step > field.most) {
    refuse(field, item, fmt::format("a step is 1 to {}; for other intervals use `every`", field.most));
  }
  return static_cast<int>(step);
}

/// One of `*`, `5` and `5-9`, each with or without a step.
void add_item(std::string_view item, const Field& field, Cron::Set& set) {
  const std::string_view range = item.substr(0, item.find('/'));
  const std::size_t dash = range.find('-');
  const int first = range == "*" ? field.least : value_of(range.substr(0, dash), field);
  int last = range == "*" || range != item ? field.most : first;
  if (dash != std::string_view::npos) {
    last = value_of(range.substr(dash + 1), field);
    last = &field == &kWeekday && last == 0 && first > 0 ? kOtherSunday : last;
  }
  if (last < first) {
    refuse(field, item, fmt::format("a range runs upwards; write {}-{},{}-{}", first, field.most, field.least, last));
  }
  const int step = step_of(item, field);
  for (int value = first; value <= last; value += step) {
    set.set(value);
  }
}

Cron::Set set_of(std::string_view text, const Field& field) {
  Cron::Set set;
  for_each_piece(text, ',', [&](std::string_view item) {
    if (&field == &kDay && item == "l") {
      set.set(kLastDay);
    } else {
      add_item(item, field, set);
    }
  });
  return set;
}

/// Six of them, from the second on.
std::vector<std::string> fields_of(std::string_view text) {
  constexpr std::size_t kUsualFields = 5;
  const std::map<std::string, std::string> named{
      {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},  {"@midnight", "0 0 * * *"}, {"@weekly", "0 0 * * 0"},
      {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}};
  const std::string lower = ascii_lower(trim(text));
  if (lower.starts_with('@') && !named.contains(lower)) {
    throw Fault("unknown name " + quote(text), suggest(lower, keys_of(named)));
  }
  std::vector<std::string> fields = words_of(named.contains(lower) ? named.at(lower) : lower);
  if (fields.size() == kUsualFields) {
    fields.insert(fields.begin(), "0");
  }
  if (fields.size() != kUsualFields + 1) {
    throw Fault(fmt::format("a cron expression has five or six fields, not {}", fields.size()),
                "write minute, hour, day of the month, month and day of the week; a second may go first");
  }
  return fields;
}

/// The least and the greatest offset in the days around an instant.
std::pair<chrono::seconds, chrono::seconds> offsets_near(Time instant, const Zone& zone) {
  constexpr chrono::hours kReach{25};
  return std::minmax({zone.offset_at(instant - kReach), zone.offset_at(instant), zone.offset_at(instant + kReach)});
}

}  // namespace

Cron Cron::parse(std::string_view text) {
  const std::vector<std::string> fields = fields_of(text);
  Cron cron;
  cron.seconds_ = set_of(fields[0], kSecond);
  cron.minutes_ = set_of(fields[1], kMinute);
  cron.hours_ = set_of(fields[2], kHour);
  cron.days_ = set_of(fields[3], kDay);
  cron.months_ = set_of(fields[4], kMonth);
  cron.weekdays_ = set_of(fields.back(), kWeekday);
  cron.weekdays_[0] = cron.weekdays_[0] || cron.weekdays_[kOtherSunday];
  cron.either_day_ = !fields[3].starts_with('*') && !fields.back().starts_with('*');
  if (!cron.next_on_wall(WallTime())) {
    throw Fault("this would never fire", "none of its months has such a day; `L` is a month's last day");
  }
  return cron;
}

Cron Cron::daily(chrono::minutes since_midnight) {
  const chrono::hh_mm_ss time(since_midnight);
  return parse(fmt::format("{} {} * * *", time.minutes().count(), time.hours().count()));
}

bool Cron::fires_on(chrono::sys_days day) const {
  const chrono::year_month_day date(day);
  const bool is_last = chrono::year_month_day(day + chrono::days(1)).month() != date.month();
  const bool by_date = days_[static_cast<unsigned>(date.day())] || (is_last && days_[kLastDay]);
  const bool by_weekday = weekdays_[chrono::weekday(day).c_encoding()];
  return months_[static_cast<unsigned>(date.month())] && (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

std::optional<chrono::seconds> Cron::first_time_from(chrono::seconds earliest) const {
  for (chrono::seconds time = earliest; time < chrono::days(1);) {
    const chrono::hh_mm_ss parts(time);
    if (!hours_[parts.hours().count()]) {
      time = parts.hours() + chrono::hours(1);
    } else if (!minutes_[parts.minutes().count()]) {
      time = parts.hours() + parts.minutes() + chrono::minutes(1);
    } else if (!seconds_[parts.seconds().count()]) {
      ++time;
    } else {
      return time;
    }
  }
  return std::nullopt;
}

std::optional<WallTime> Cron::next_on_wall(WallTime after) const {
  const auto earliest = chrono::floor<chrono::seconds>(after) + chrono::seconds(1);
  const auto today = chrono::floor<chrono::days>(earliest);
  for (auto day = today; day < today + kHorizon; day += chrono::days(1)) {
    if (const auto time = fires_on(day) ? first_time_from(std::max(earliest - day, chrono::seconds())) : std::nullopt) {
      return day + *time;
    }
  }
  return std::nullopt;
}

Time Cron::next(Time after, const Zone& zone) const {
  Time best = Time::max();
  // Around a change of the clocks, a later time on the wall can be an earlier instant.
  auto wall = next_on_wall(after + offsets_near(after, zone).first);
  for (; wall && (best == Time::max() || *wall - offsets_near(best, zone).second < best); wall = next_on_wall(*wall)) {
    const Time first = zone.instant_of(*wall);
    const Time again = *wall - offsets_near(first, zone).first;
    if (first > after) {
      best = std::min(best, first);
    } else if (hours_.count() == kHoursInDay && again > after && again + zone.offset_at(again) == *wall) {
      best = std::min(best, again);
    }
  }
  return best;
}

}  // namespace levity::polling
