#pragma once

#include "engine/registry.hpp"

namespace levity {

/// Every component of this build.
Registry all_components();

}  // namespace levity
