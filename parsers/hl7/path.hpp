#pragma once

#include "engine/path.hpp"
#include "parsers/hl7/selector.hpp"

namespace levity::hl7 {

PathPtr make_path(Selector selector);

/// Gives nullptr for a path of another format.
const Selector* selector_of(const Path& path);

}  // namespace levity::hl7
