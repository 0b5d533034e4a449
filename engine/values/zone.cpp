#include "engine/values/zone.hpp"

#include <date/tz.h>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity {

Zone Zone::named(std::string_view name) {
  if (const auto fixed = from_offset(name)) {
    return *fixed;
  }
  try {
    Zone zone;
    zone.named_ = date::locate_zone(name);
    return zone;
  } catch (const std::runtime_error&) {
    throw Fault("unknown time zone", quote(name) + "; use a name such as America/Chicago, or an offset such as -0600");
  }
}

std::optional<Zone> Zone::from_offset(std::string_view text) {
  if (text == "Z" || text == "UTC") {
    return Zone(std::chrono::minutes(0));
  }
  if (!text.starts_with('+') && !text.starts_with('-')) {
    return std::nullopt;
  }
  std::string digits(text.substr(1));
  if (digits.size() == 5 && digits[2] == ':') {
    digits.erase(2, 1);
  } else if (digits.size() == 2) {
    digits += "00";
  }
  if (digits.size() != 4 || !all_digits(digits)) {
    return std::nullopt;
  }
  const int number = std::stoi(digits);
  if (number / 100 > 14 || number % 100 > 59) {
    return std::nullopt;
  }
  const std::chrono::minutes size(number / 100 * 60 + number % 100);
  return Zone(text.starts_with('-') ? -size : size);
}

const date::time_zone& Zone::rules() const {
  if (named_ != nullptr) {
    return *named_;
  }
  try {
    // Reading the zone database takes milliseconds, so only a configuration that needs it pays.
    static const date::time_zone* const machine = date::current_zone();
    return *machine;
  } catch (const std::runtime_error&) {
    throw Fault("this machine has no time zone; set `time_zone:`");
  }
}

std::chrono::seconds Zone::offset_at(Time instant) const { return fixed_ ? *fixed_ : rules().get_info(instant).offset; }

Time Zone::instant_of(WallTime wall) const {
  if (fixed_) {
    return wall - *fixed_;
  }
  return wall - rules().get_info(date::local_time<Time::duration>(wall.time_since_epoch())).first.offset;
}

}  // namespace levity
