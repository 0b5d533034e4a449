#pragma once

#include "engine/registry.hpp"

namespace levity::fixed {

FormatComponent component();

}  // namespace levity::fixed
