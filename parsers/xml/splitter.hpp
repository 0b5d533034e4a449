#pragma once

#include <memory>

#include "engine/format.hpp"

namespace levity::xml {

/// For one document, or several in a row. Each keeps its bytes. A file in UTF-16 or UTF-32 is one document.
std::unique_ptr<Splitter> make_splitter();

}  // namespace levity::xml
