#include "adapters/polling/alarm.hpp"

#include <algorithm>

#include "engine/support/text.hpp"

namespace levity::polling {
namespace {

constexpr Duration kLongestPause{10'000};
/// A clock that goes back by more than this was wrong, and waiting for it to catch up could take years.
constexpr std::chrono::hours kCorrection{3};

}  // namespace

Time Alarm::last_settled(Feed& feed) {
  const Time now = feed.context().clock();
  if (!settled_) {
    if (const auto stored = parse_integer(feed.recall(key_).value_or(""))) {
      settled_ = Time(Time::duration(*stored));
    }
  }
  if (settled_ && *settled_ <= now + kCorrection) {
    return *settled_;
  }
  if (settled_) {
    feed.context().log.warn("the clock has gone back by hours; the timetable begins anew");
  }
  // An interval fires at once. Cron waits for its time, and from now on a firing counts as missed.
  const Time begun = timetable_.cron ? now : now - timetable_.every;
  settle(feed, begun, {});
  return begun;
}

Time Alarm::first_due(Feed& feed) { return timetable_.next(last_settled(feed), feed.context().zone); }

Time Alarm::due(Feed& feed) {
  const Time first = first_due(feed);
  return timetable_.latest(first, feed.context().clock(), feed.context().zone);
}

void Alarm::settle(Feed& feed, Time time, std::vector<Arrival> arrivals) {
  feed.store(std::move(arrivals), {{key_, std::to_string(time.time_since_epoch().count())}});
  settled_ = time;
}

Duration Alarm::pause_until(Time due, Time now) {
  return std::clamp(std::chrono::ceil<Duration>(due - now), Duration::zero(), kLongestPause);
}

}  // namespace levity::polling
