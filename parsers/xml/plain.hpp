#pragma once

#include <span>

#include "parsers/xml/xpath.hpp"

/// Follows and creates plain paths. Unlike Xalan it can stop at the first match, so reading a header from inside a loop
/// does not pass over every item each time.
namespace levity::xml {

using PlainSteps = std::span<const PlainStep>;

/// Appends the matches in document order, until `found` has `most`.
void follow(Node& from, PlainSteps steps, std::size_t most, Nodes& found);

/// Takes the first match of each step, and creates one where there is none. Throws Fault.
Node& reach(Tree& tree, Node& from, PlainSteps steps);

}  // namespace levity::xml
