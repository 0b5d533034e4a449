#pragma once

#include <optional>

#include "engine/fault.hpp"
#include "parsers/hl7/selector.hpp"

namespace levity::hl7 {

/// Why no known version has this path, with a likely fix as the detail. Z-segments, and what lies inside a field of
/// varying type, raise no doubt.
std::optional<Fault> doubt_about(const Selector& path);

}  // namespace levity::hl7
