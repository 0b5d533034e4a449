#pragma once

#include <string>
#include <string_view>

#include "parsers/xml/tree.hpp"
#include "parsers/xml/writer.hpp"

/// HL7 v2 in HL7's own XML encoding, by way of its lossless JSON. Both functions throw Fault.
namespace levity::xml {

/// Segments stand right inside the root, without groups.
void write_v2xml(std::string_view hl7_json, Writer& out);

/// The bytes of the HL7 message. It takes any groups, and goes by the number at the end of each part's name.
std::string read_v2xml(const Node& root);

}  // namespace levity::xml
