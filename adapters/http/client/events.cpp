#include "adapters/http/client/events.hpp"

#include <algorithm>
#include <utility>

#include "engine/support/bytes.hpp"
#include "engine/support/charset.hpp"
#include "engine/support/text.hpp"
#include "parsers/json/syntax.hpp"

namespace levity::http::client {
namespace {

/// Of an id or a type. It is also the room in a line for a field's name.
constexpr std::size_t kLongestField = 8 * kKiB;
/// Of an event that is too large.
constexpr std::size_t kKeptStart = kKiB;

}  // namespace

EventReader::EventReader(Framing framing, std::size_t limit, std::string last_id)
    : framing_(framing), limit_(limit), id_(last_id), last_id_(std::move(last_id)) {}

void EventReader::feed(std::string_view bytes, Visitor visit) {
  const std::string_view ends = framing_ == Framing::kEvents ? "\r\n" : "\n";
  while (!bytes.empty()) {
    if (std::exchange(after_cr_, false) && bytes.starts_with('\n')) {
      bytes.remove_prefix(1);
      continue;
    }
    const std::size_t end = bytes.find_first_of(ends);
    const std::string_view part = bytes.substr(0, end);
    const std::size_t room = limit_ + kLongestField - line_.size();
    line_is_cut_ = line_is_cut_ || part.size() > room;
    line_ += part.substr(0, room);
    if (end == std::string_view::npos) {
      return;
    }
    after_cr_ = bytes[end] == '\r';
    bytes.remove_prefix(end + 1);
    end_line(visit);
  }
}

void EventReader::finish(bool framed, Visitor visit) {
  const std::string_view line = trim(line_);
  const bool whole = framed || (line.starts_with('{') && json::end_of_value(line, 0) == line.size());
  if (framing_ == Framing::kLines && whole) {
    end_line(visit);
  }
}

void EventReader::end_line(Visitor visit) {
  const std::string whole = std::exchange(line_, {});
  const bool cut = std::exchange(line_is_cut_, false);
  std::string_view line = whole;
  if (std::exchange(first_line_, false) && line.starts_with(kByteOrderMark)) {
    line.remove_prefix(kByteOrderMark.size());
  }
  if (framing_ == Framing::kLines) {
    add_data(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)), cut);
    dispatch(visit);
  } else if (line.empty()) {
    dispatch(visit);
  } else {
    take_field(line, cut);
  }
}

/// A comment is a field with no name.
void EventReader::take_field(std::string_view line, bool cut) {
  const std::string_view name = line.substr(0, line.find(':'));
  std::string_view value = line.substr(std::min(name.size() + 1, line.size()));
  value.remove_prefix(value.starts_with(' ') ? 1 : 0);
  const bool fits = !cut && value.size() <= kLongestField;
  if (name == "data") {
    add_data(value, cut);
  } else if (name == "event") {
    event_.type = value.substr(0, kLongestField);
  } else if (name == "id" && fits && value.find('\0') == std::string_view::npos) {
    id_ = value;
  } else if (name == "retry" && !value.empty() && all_digits(value)) {
    retry_ = Duration(parse_integer(value).value_or(Duration::max().count()));
  }
}

void EventReader::add_data(std::string_view data, bool cut) {
  if (event_.too_large) {
    return;
  }
  event_.data += std::exchange(has_data_, true) ? "\n" : "";
  event_.data += data;
  if (cut || event_.data.size() > limit_) {
    event_.too_large = true;
    event_.data = event_.data.substr(0, kKeptStart);
  }
}

void EventReader::dispatch(Visitor visit) {
  last_id_ = id_;
  has_data_ = false;
  Event event = std::exchange(event_, {});
  if (framing_ == Framing::kEvents && event.type.empty()) {
    event.type = "message";
  }
  if (event.too_large || !trim(event.data).empty()) {
    visit(std::move(event));
  }
}

}  // namespace levity::http::client
