#pragma once

#include "engine/registry.hpp"

namespace levity::xml {

/// With default options. Having it loads no library.
FormatPtr format();
FormatComponent component();

}  // namespace levity::xml
