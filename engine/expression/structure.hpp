#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/expression/template.hpp"

namespace levity {

/// A template in the shape of YAML's lists and maps. It gives a list or an object.
struct Structure {
  /// It stands once for each match of `loop`, and only where `condition` holds.
  PathPtr loop;
  std::optional<Expression> condition;

  /// Text, or else a list of `items`, or with `names` an object of them.
  std::optional<Template> text;
  std::optional<std::vector<std::string>> names;
  std::vector<Structure> items;

  /// With a loop it is a list. Otherwise there is none if the condition fails.
  std::optional<Value> value(const Context& context) const;
};

}  // namespace levity
