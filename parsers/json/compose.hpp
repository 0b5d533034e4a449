#pragma once

#include <string>

#include "engine/path.hpp"

namespace levity::json {

/// JSON from a template of text. A value inside quotes is escaped, and one outside them keeps its type. A literal comma
/// that a loop leaves before a closing bracket is dropped. The result is not validated.
std::string compose(Pieces pieces);

}  // namespace levity::json
