#pragma once

#include <string>

#include "engine/path.hpp"

namespace levity::xml {

/// XML from a template of text, with each value escaped for its place. Throws Fault for a value where a name belongs.
/// The result is not checked.
std::string compose(Pieces pieces);

}  // namespace levity::xml
