#pragma once

#include <memory>

#include "adapters/polling/feed.hpp"
#include "adapters/polling/timetable.hpp"

namespace levity::polling {

/// A source that runs `poll` on a thread of its own; see run_rounds. The thread begins once `io` runs, and keeps `io`
/// busy until it has ended.
std::unique_ptr<Source> make_poller(const SourceContext& context, Timetable timetable, Poll poll);

}  // namespace levity::polling
