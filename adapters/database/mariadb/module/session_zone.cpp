#include "adapters/database/mariadb/module/session_zone.hpp"

#include <fmt/format.h>

#include <utility>

namespace levity::database::mariadb {

void SessionZone::suit(MYSQL* handle, const Fields& values) {
  const Field* latest = nullptr;
  for (const Field& value : values) {
    if (value.kind == Field::Kind::kInstant && (latest == nullptr || value.text > latest->text)) {
      latest = &value;
    }
  }
  const std::string wanted = latest == nullptr ? "" : needed_by(handle, *latest);
  if (wanted != offset_) {
    ask(handle, wanted.empty() ? "set time_zone = default" : fmt::format("set time_zone = '{}'", wanted));
    offset_ = wanted;
  }
}

// An instant's text is made by Timestamp::iso, so it can stand in SQL.
std::string SessionZone::needed_by(MYSQL* handle, const Field& time) {
  constexpr std::size_t kToMinutes = 16;
  const std::string_view clock = time.without_offset();
  const std::string offset = time.text.substr(clock.size());
  std::string question = fmt::format("select convert_tz('{0}', '{1}', @@global.time_zone) <> cast('{0}' as datetime)",
                                     clock.substr(0, kToMinutes), offset);
  if (question != last_asked_) {
    last_needed_ = ask(handle, question) == "1" ? offset : "";
    last_asked_ = std::move(question);
  }
  return last_needed_;
}

}  // namespace levity::database::mariadb
