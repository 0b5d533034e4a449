#pragma once

#include "adapters/polling/feed.hpp"
#include "adapters/polling/timetable.hpp"

namespace levity::polling {

/// Polls in rounds until the feed is stopping. A round goes on while the poll has more, or fails.
///
/// By interval, the first round begins at once. By cron, the last finished round is a bookmark, so one round makes up
/// for those that were missed or cut short while the engine was not running.
void run_rounds(Feed& feed, const Timetable& timetable, const Poll& poll);

}  // namespace levity::polling
