#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "adapters/polling/feed.hpp"
#include "adapters/polling/timetable.hpp"

namespace levity::polling {

/// A timetable's firings across restarts. The last one that was dealt with is a bookmark.
class Alarm {
 public:
  Alarm(const Timetable& timetable, std::string key) : timetable_(timetable), key_(std::move(key)) {}

  /// The first firing that is not settled, which may be to come. Throws TryLater.
  Time first_due(Feed& feed);
  /// The same, but of several that have passed it is the latest.
  Time due(Feed& feed);

  /// Stores, with `arrivals`, that the firings up to `time` are dealt with. Throws TryLater.
  void settle(Feed& feed, Time time, std::vector<Arrival> arrivals);

  /// How long to wait before asking again. It is never long, because the clock may be set meanwhile.
  static Duration pause_until(Time due, Time now);

 private:
  Time last_settled(Feed& feed);

  Timetable timetable_;
  std::string key_;
  std::optional<Time> settled_;
};

}  // namespace levity::polling
