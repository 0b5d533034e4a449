#include "adapters/polling/timetable.hpp"

namespace levity::polling {

std::vector<OptionSpec> Timetable::specs(const std::string& usual) {
  using enum OptionType;
  return {
      {"every", kDuration, "The interval." + (usual.empty() ? "" : " By default `" + usual + "`.")},
      {"cron", kText, "In place of `every`: a [cron expression](../schedules.md#cron), such as `30 6 * * mon-fri`."},
      {"time_zone", kZone, "Of `cron`. By default the channel's."},
  };
}

Timetable Timetable::from(const Options& options, std::optional<Duration> usual) {
  const bool given = options.has("every") || options.has("cron") || !usual;
  if (given && options.one_of({"every", "cron"}) == "cron") {
    try {
      return {{}, Cron::parse(options.get<std::string>("cron")), options.find<Zone>("time_zone")};
    } catch (const Fault& fault) {
      throw OptionFault("cron", fault.cause(), fault.detail());
    }
  }
  if (options.has("time_zone")) {
    throw OptionFault("time_zone", "an interval has no time zone", "use `cron` for times of day");
  }
  return {options.find<Duration>("every").value_or(usual.value_or(Duration()))};
}

Time Timetable::next(Time last, const Zone& fallback) const {
  return cron ? cron->next(last, zone.value_or(fallback)) : last + every;
}

Time Timetable::latest(Time first, Time now, const Zone& fallback) const {
  if (now <= first) {
    return first;
  }
  if (!cron) {
    return first + (now - first) / every * every;
  }
  // By halving, since there may be millions between. No firing lies after `high` and by `now`.
  Time found = first;
  for (Time high = now; found < high;) {
    const Time middle = found + (high - found) / 2;
    if (const Time firing = next(middle, fallback); firing <= now) {
      found = firing;
    } else {
      high = middle;
    }
  }
  return found;
}

}  // namespace levity::polling
