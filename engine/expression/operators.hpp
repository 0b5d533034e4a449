#pragma once

#include <string_view>

#include "engine/values/value.hpp"

namespace levity {

/// An operator between two values.
struct Operator {
  std::string_view symbol;
  Value (*apply)(const Value& left, const Value& right);
  /// It refuses text, so `check` can report an operand that is always text.
  bool needs_numbers = true;
};

/// The operator written `symbol`, which must be one.
const Operator& operator_for(std::string_view symbol);

/// Negative, zero or positive. Throws Fault unless both are numbers or both are times.
int order(const Value& left, const Value& right);

}  // namespace levity
