#pragma once

#include "engine/registry.hpp"

namespace levity::hl7 {

/// HL7 v2, of any version and with no schema.
FormatPtr format();
FormatComponent component();

}  // namespace levity::hl7
