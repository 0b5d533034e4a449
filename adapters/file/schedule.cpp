#include "adapters/file/schedule.hpp"

#include <algorithm>

#include "adapters/polling/cron.hpp"
#include "engine/support/pattern.hpp"

namespace levity::file {

std::optional<Time> Schedule::due(Time opened, const Zone& zone) const {
  std::optional<Time> first = age ? std::optional<Time>(opened + *age) : std::nullopt;
  for (const std::chrono::minutes time : times_of_day) {
    first = std::min(first.value_or(Time::max()), polling::Cron::daily(time).next(opened, zone));
  }
  return first;
}

std::optional<std::chrono::minutes> time_of_day_from(const std::string& text) {
  static const Pattern valid(R"(^([01]?\d|2[0-3]):[0-5]\d$)");
  if (!valid.found_in(text)) {
    return std::nullopt;
  }
  return std::chrono::hours(std::stoi(text)) + std::chrono::minutes(std::stoi(text.substr(text.find(':') + 1)));
}

}  // namespace levity::file
