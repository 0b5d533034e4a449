#pragma once

#include <string>
#include <string_view>

#include "parsers/hl7/fields.hpp"

/// HL7 as JSON and back. Segments keep their order, and parts are named by their numbers. docs/formats.md has the
/// shape.
namespace levity::hl7 {

/// These throw Fault.
void append_json(Fields& message, std::string& out);
/// The bytes of the message that valid JSON in that shape stands for.
std::string from_json(std::string_view json);

}  // namespace levity::hl7
