#include "adapters/schedule/firing.hpp"

#include <fmt/format.h>

#include <utility>

#include "adapters/polling/alarm.hpp"
#include "engine/values/timestamp.hpp"

namespace levity::schedule {
namespace {

using polling::Alarm;
using polling::Feed;
using polling::Next;

/// A firing that is later than this has been missed.
constexpr std::chrono::minutes kGrace{1};

class Firing {
 public:
  Firing(const polling::Timetable& timetable, Missed missed, std::optional<std::string> content)
      : timetable_(timetable), alarm_(timetable, "last firing"), missed_(missed), content_(std::move(content)) {}

  Next operator()(Feed& feed) {
    const Feed::Context& context = feed.context();
    const Time first = alarm_.first_due(feed);
    const Time now = context.clock();
    if (first > now) {
      return Next::more(Alarm::pause_until(first, now));
    }
    const Time due = missed_ == Missed::kAll ? first : timetable_.latest(first, now, context.zone);
    const bool skipped = missed_ == Missed::kSkip && now - due > kGrace;
    alarm_.settle(feed, due, skipped ? std::vector<Arrival>() : std::vector{message(text_of(due, context))});
    if (skipped || due != first) {
      context.log.warn(fmt::format("the firings from {} to {} were missed; {}", text_of(first, context),
                                   text_of(due, context), skipped ? "none is made up" : "only the last is made up"));
    }
    return Next::more();
  }

 private:
  std::string text_of(Time time, const Feed::Context& context) const {
    return Timestamp(time, timetable_.zone.value_or(context.zone)).iso();
  }

  Arrival message(const std::string& due) const {
    const TextPairs meta{{"due", due}};
    return {share(content_.value_or(to_json(meta))), meta};
  }

  polling::Timetable timetable_;
  Alarm alarm_;
  Missed missed_;
  std::optional<std::string> content_;
};

}  // namespace

polling::Poll firing(const polling::Timetable& timetable, Missed missed, std::optional<std::string> content) {
  return Firing(timetable, missed, std::move(content));
}

}  // namespace levity::schedule
