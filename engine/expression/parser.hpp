#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/expression/expression.hpp"
#include "engine/expression/scanner.hpp"
#include "engine/format.hpp"

namespace levity {

/// What the names in an expression refer to.
struct Names {
  /// Gives the value, or throws Fault.
  using Lookup = std::function<std::string(const std::string& name)>;

  std::vector<FormatPtr> formats;
  Lookup environment;
  Lookup secret;
  /// `param.NAME`, inside shared steps.
  std::map<std::string, Expression> parameters = {};
  /// Told of each `var.NAME` that is read, so that a misspelt one can be reported.
  std::function<void(const std::string& name)> variable_read = {};
  /// Told of each path, and of where in the text it starts.
  std::function<void(const Path& path, std::size_t offset)> path_compiled = {};
};

/// Each of these throws SyntaxFault.
Expression compile_expression(std::string_view text, const Names& names);
PathPtr compile_path(std::string_view text, const Names& names);

/// Compiles the expression at the scanner's position, and takes the `}` that must follow it.
Expression compile_embedded(Scanner& scanner, const Names& names);
PathPtr compile_embedded_path(Scanner& scanner, const Names& names);

}  // namespace levity
