#pragma once

#include "engine/format.hpp"

namespace levity::hl7 {

/// HL7 v2, of any version and with no schema.
FormatPtr format();

}  // namespace levity::hl7
