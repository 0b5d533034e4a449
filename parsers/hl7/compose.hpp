#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/path.hpp"
#include "parsers/hl7/delimiters.hpp"

/// Turns a template's pieces into standard notation. Literal delimiters are structure. A value is escaped, unless it
/// was read from HL7 and stands alone in a place that can take its structure. Each function throws Fault.
namespace levity::hl7 {

/// From the outermost in.
enum class Level : std::uint8_t { kSegments, kField, kComponent, kSubcomponent };

bool has_list(Pieces pieces);

/// For a field or a part of one. Components written into a component become its subcomponents.
std::string compose(Pieces pieces, Level level);

/// One entry per line. `literals` are the delimiters that the literal text is written with.
std::vector<std::string> compose_segments(Pieces pieces, const Delimiters& literals = {});

}  // namespace levity::hl7
