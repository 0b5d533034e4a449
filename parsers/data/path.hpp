#pragma once

#include "engine/expression/expression.hpp"
#include "engine/expression/scanner.hpp"

namespace levity::data {

/// Compiles a `$` path, or a path into a variable, as Format::compile does.
PathPtr compile_path(Scanner& scanner, FunctionRef<Expression()> condition);

}  // namespace levity::data
