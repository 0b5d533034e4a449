#include "parsers/json/splitter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"
#include "parsers/json/syntax.hpp"

namespace levity::json {
namespace {

constexpr auto kMore = std::string_view::npos;

bool opens(char c) { return c == '{' || c == '['; }

bool is_object_line(std::string_view line) { return line.starts_with('{') && trim(line).ends_with('}'); }

bool is_whole_object(std::string_view line) {
  return is_object_line(line) && end_of_value(line, 0) == trim(line).size();
}

class JsonSplitter final : public Splitter {
 public:
  explicit JsonSplitter(Arrays arrays) : arrays_(arrays) {}

  std::size_t take(std::string_view pending, bool last, RecordVisitor visit) override {
    std::size_t at = 0;
    while (true) {
      const std::size_t start = skip_space(pending, at);
      line_ += static_cast<std::size_t>(std::count(pending.begin() + at, pending.begin() + start, '\n'));
      const std::string_view rest = pending.substr(start);
      if (rest.empty() && last && place_ != Place::kTop) {
        throw Fault(fmt::format("line {}: the array is never closed, so the file may be cut short", line_));
      }
      const std::size_t taken = rest.empty() ? kMore : take_one(rest, last, visit);
      if (taken == kMore) {
        return start;
      }
      at = start + taken;
    }
  }

 private:
  enum class Place : std::uint8_t { kTop, kFirstItem, kItem, kAfterItem };

  /// These return how many bytes they have dealt with, or kMore.
  std::size_t take_one(std::string_view rest, bool last, RecordVisitor visit) {
    if (place_ == Place::kTop) {
      return take_document(rest, last, visit);
    }
    if (rest[0] == ']' && place_ != Place::kItem) {
      place_ = Place::kTop;
      return 1;
    }
    if (rest[0] == ',' && place_ == Place::kAfterItem) {
      place_ = Place::kItem;
      return 1;
    }
    if (place_ == Place::kAfterItem || rest[0] == ']' || rest[0] == ',') {
      throw Fault(fmt::format("line {}: not JSON: {}, so the rest is not read", line_,
                              place_ == Place::kAfterItem ? "a comma is missing" : "a comma has nothing after it"));
    }
    const std::size_t end = end_of_value(rest, 0);
    if (end >= rest.size() && !last) {
      return kMore;
    }
    place_ = Place::kAfterItem;
    return give(rest.substr(0, end), visit);
  }

  std::size_t take_document(std::string_view rest, bool last, RecordVisitor visit) {
    if (rest[0] == '[' && arrays_ != Arrays::kNever) {
      const std::size_t next = skip_space(rest, 1);
      if (next == rest.size() && !last) {
        return kMore;
      }
      if (next < rest.size() && (arrays_ == Arrays::kAlways || rest[next] == '{' || rest[next] == ']')) {
        place_ = Place::kFirstItem;
        listed = true;
        return 1;
      }
    }
    // Documents may follow each other with no line end at all.
    if (const std::size_t end = by_lines_ || !opens(rest[0]) ? kMore : end_of_value(rest, 0); end < rest.size()) {
      if (const std::size_t next = rest.find_first_not_of(" \t", end); next != kMore && opens(rest[next])) {
        return give(rest.substr(0, end), visit);
      }
    }
    const std::size_t line_end = rest.find('\n');
    if (line_end == kMore && !last) {
      return kMore;
    }
    const std::string_view line = rest.substr(0, std::min(line_end, rest.size() - 1) + 1);
    if (by_lines_ && is_object_line(line)) {
      visit({line, line_++});
      return line.size();
    }
    return take_unfamiliar(rest, line, last, visit);
  }

  /// What is not just one more line of JSON Lines.
  std::size_t take_unfamiliar(std::string_view rest, std::string_view line, bool last, RecordVisitor visit) {
    if (const std::size_t end = end_of_value(line, 0); end != kMore) {
      by_lines_ = trim(line.substr(end)).empty();
      return give(line, visit);
    }
    // It is a document of several lines, or one of JSON Lines that was cut short.
    const std::string_view following = rest.substr(skip_space(rest, line.size()));
    const std::size_t next_end = following.find('\n');
    if (next_end == kMore && !last) {
      return kMore;
    }
    const bool invites = std::string_view("[,:").find(trim(line).back()) != kMore;
    if (is_whole_object(following.substr(0, next_end)) && (by_lines_ || !invites) && trim(line) != "[") {
      return give(line, visit);
    }
    std::size_t end = end_of_value(rest, 0);
    const std::size_t after = end == kMore ? kMore : rest.find_first_not_of(" \t\r", end);
    if (after == kMore && !last) {
      return kMore;
    }
    end = after != kMore && rest[after] == '\n' ? after + 1 : end;
    by_lines_ = false;
    return give(rest.substr(0, end), visit);
  }

  std::size_t give(std::string_view content, RecordVisitor visit) {
    visit({content, line_});
    line_ += static_cast<std::size_t>(std::ranges::count(content, '\n'));
    return content.size();
  }

  Arrays arrays_;
  Place place_ = Place::kTop;
  /// The last message had one line to itself.
  bool by_lines_ = false;
  std::size_t line_ = 1;
};

}  // namespace

std::unique_ptr<Splitter> make_splitter(Arrays arrays) { return std::make_unique<JsonSplitter>(arrays); }

}  // namespace levity::json
