#pragma once

#include <string>

#include "engine/expression/parser.hpp"

namespace levity {

/// Compiles what follows `var.`, `meta.`, `env.` or `param.`. Throws Fault.
Expression compile_member(const std::string& scope, Scanner& scanner, const Names& names);

/// The key under which a message's meta has a name such as `peer` or `header.X-Request-Id`. Those of headers are in
/// small letters.
std::string meta_key(const std::string& name);

}  // namespace levity
