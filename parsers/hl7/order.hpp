#pragma once

#include <span>
#include <vector>

#include "engine/support/function_ref.hpp"
#include "parsers/hl7/dictionary.hpp"
#include "parsers/hl7/lines.hpp"

namespace levity::hl7 {

/// Where a list of segments departs from a structure.
struct Departure {
  /// The index of the segment that is out of place, or else of the one before which another is missing. It is the
  /// length of the list for one that is missing at the end.
  std::size_t index = 0;
  Name missing = kNoName;
};

/// As few departures as explain the list, in order, so that one fault does not give a row of them. It is empty if and
/// only if the list fits. The search ends once it has more than `most`, and its time is linear in the list.
/// The structure is taken without the segments that are `ignored`.
std::vector<Departure> departures_from(const Element& structure, std::span<const Name> segments,
                                       FunctionRef<bool(Name)> ignored, std::size_t most);

/// Whether the segment has a place anywhere in the structure.
bool has_place(const Element& structure, Name segment);

}  // namespace levity::hl7
