#pragma once

#include "engine/path.hpp"
#include "parsers/hl7/selector.hpp"

namespace levity::hl7 {

PathPtr make_path(Selector selector);

}  // namespace levity::hl7
