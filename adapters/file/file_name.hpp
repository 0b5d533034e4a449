#pragma once

#include <filesystem>

#include "engine/path.hpp"

namespace levity::file {

/// A path from a template. Values cannot add a folder or climb out of one: `/`, `\`, `%`, control characters and a
/// dot that would start a name are written as `%2F` and so on. Throws Fault if a value leaves a name empty.
std::filesystem::path path_from(Pieces pieces);

}  // namespace levity::file
