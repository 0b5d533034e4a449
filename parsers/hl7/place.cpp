#include "parsers/hl7/place.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/hl7/selector.hpp"

namespace levity::hl7 {

std::optional<Place> Place::parse(std::string_view path) {
  const auto is_plain = [](const Index& index) { return !index.all && index.number >= 0; };
  try {
    Scanner scanner(path);
    const auto found = Selector::parse(scanner, []() -> Expression { throw Fault("a place has no condition"); });
    if (!found || found->name == kNoName || !scanner.rest().empty() || !is_plain(found->segment_index) ||
        !is_plain(found->repetition_index)) {
      return std::nullopt;
    }
    const int repetition = std::max(found->repetition_index.number, found->component > 0 ? 1 : 0);
    return Place{found->name, std::max(found->segment_index.number, 1), found->at(repetition)};
  } catch (const Fault&) {
    return std::nullopt;
  }
}

Place Place::of(Segments& segments, SegmentId id, const Address& address) {
  Place place{segments.name(id), 0, address};
  for (; id != kNoSegment; id = segments.previous(id)) {
    place.sequence += segments.name(id) == place.segment ? 1 : 0;
  }
  return place;
}

std::string Place::text() const {
  const auto index = [](int number) { return number > 1 ? fmt::format("[{}]", number) : ""; };
  const auto part = [](char mark, int number) { return number > 0 ? fmt::format("{}{}", mark, number) : ""; };
  return spell(segment) + index(sequence) + part('-', address.field) + index(address.repetition) +
         part('.', address.component) + part('.', address.subcomponent);
}

}  // namespace levity::hl7
