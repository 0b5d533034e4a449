#pragma once

#include "parsers/hl7/selector.hpp"

/// The operations that add and remove repetitions. They keep the frames that are open on the field in step.
namespace levity::hl7 {

/// Removes the repetitions, or empties the components, that the path names in one segment.
void erase_in_field(const Selector& path, const Context& context, SegmentId segment);

/// Returns false if there was something to insert and no place for it.
bool insert_repetitions(const Selector& anchor, const Context& context, const Insertion& insertion,
                        const Selector* source);

}  // namespace levity::hl7
