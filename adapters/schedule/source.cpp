#include <map>

#include "adapters/adapters.hpp"
#include "adapters/polling/poller.hpp"
#include "adapters/schedule/firing.hpp"

namespace levity::schedule {
namespace {

SourceFactory make(const Options& options) {
  const std::map<std::string, Missed> choices{
      {"latest", Missed::kLatest}, {"all", Missed::kAll}, {"skip", Missed::kSkip}};
  const auto timetable = polling::Timetable::from(options, std::nullopt);
  const Missed missed = choices.at(options.get<std::string>("missed"));
  const auto content = options.find<std::string>("content");
  const auto open = [=](const SourceContext& context) {
    if (!content && context.format->name() != "json") {
      throw Fault("a schedule's own message is JSON", "give it `content`, or take `format` away");
    }
    if (content) {
      context.format->parse(share(*content), context.charsets);  // Better now than when it fires at night.
    }
    // The poll's round never ends, so the poller needs no timetable.
    return polling::make_poller(context, {}, firing(timetable, missed, content));
  };
  return {open, content ? "" : "json"};
}

}  // namespace
}  // namespace levity::schedule

namespace levity::adapters {

SourceComponent schedule_source() {
  using enum OptionType;
  const std::vector<OptionSpec> own{
      {"content", kText, "The message, in the channel's `format`. By default it is JSON with the time as `$.due`."},
      {.name = "missed",
       .type = kChoice,
       .help = "Of the firings that passed while the engine was down, make up the latest, all, or none.",
       .fallback = "latest",
       .choices = {"latest", "all", "skip"}},
  };
  return {{"schedule",
           "Makes a message at an interval, or at the times of a cron expression. See [Schedules](../schedules.md).",
           "source:\n  schedule:\n    cron: 30 6 * * mon-fri\n    time_zone: America/Chicago",
           concatenate({polling::Timetable::specs(""), own})},
          schedule::make};
}

}  // namespace levity::adapters
