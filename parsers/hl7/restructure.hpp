#pragma once

#include <memory>
#include <vector>

#include "parsers/hl7/selector.hpp"

/// The operations that add, remove and regroup segments, or repetitions for a path to a field. Path states their
/// contracts.
namespace levity::hl7 {

std::vector<std::unique_ptr<Document>> split(const Selector& path, const Context& context, const Grouping& with);
void erase(const Selector& path, const Context& context, const Grouping& with);
void insert(const Selector& anchor, const Context& context, const Insertion& insertion, const Selector* source);
void renumber(const Selector& path, const Context& context);

/// Throws Fault for a line of notation that is no segment, or is a header or a trailer.
void check_new_segment(const std::string& line);

/// Adds segments, given in notation, after `place`. Throws Fault as `check_new_segment` does.
void add_segments(Hl7Document& document, SegmentId place, std::span<const std::string> lines);

}  // namespace levity::hl7
