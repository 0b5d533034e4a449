#include "engine/expression/operators.hpp"

#include <algorithm>
#include <array>
#include <cassert>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity {
namespace {

const Decimal& operand(const Value& value) {
  if (const auto* number = value.as<Decimal>()) {
    return *number;
  }
  if (value.is<Timestamp>()) {
    throw Fault("a time stands where a number is needed; use time(), add_time() or time_between()");
  }
  if (value.text().empty()) {
    throw Fault("an empty value stands where a number or a time is needed; test for it first, or use default()");
  }
  throw Fault("text stands where a number or a time is needed; use number() or time()", quote(value.text()));
}

bool contains(const Value& list, const Value& wanted) {
  const auto* items = list.as<Value::List>();
  if (items == nullptr && !list.empty()) {
    throw Fault("`in` needs a list after it; to search text, use contains()");
  }
  return items != nullptr && std::ranges::any_of(*items, [&](const Value& item) { return wanted.equals(item); });
}

using Side = const Value&;

constexpr std::array<Operator, 13> kOperators{{
    {"==", [](Side a, Side b) -> Value { return a.equals(b); }, false},
    {"!=", [](Side a, Side b) -> Value { return !a.equals(b); }, false},
    {"in", [](Side a, Side b) -> Value { return contains(b, a); }, false},
    {"not in", [](Side a, Side b) -> Value { return !contains(b, a); }, false},
    {"<", [](Side a, Side b) -> Value { return order(a, b) < 0; }},
    {"<=", [](Side a, Side b) -> Value { return order(a, b) <= 0; }},
    {">", [](Side a, Side b) -> Value { return order(a, b) > 0; }},
    {">=", [](Side a, Side b) -> Value { return order(a, b) >= 0; }},
    {"+", [](Side a, Side b) -> Value { return operand(a) + operand(b); }},
    {"-", [](Side a, Side b) -> Value { return operand(a) - operand(b); }},
    {"*", [](Side a, Side b) -> Value { return operand(a) * operand(b); }},
    {"/", [](Side a, Side b) -> Value { return operand(a) / operand(b); }},
    {"%", [](Side a, Side b) -> Value { return operand(a) % operand(b); }},
}};

}  // namespace

const Operator& operator_for(std::string_view symbol) {
  const auto* found = std::ranges::find(kOperators, symbol, &Operator::symbol);
  assert(found != kOperators.end());
  return *found;
}

int order(const Value& left, const Value& right) {
  const auto* first = left.as<Timestamp>();
  const auto* second = right.as<Timestamp>();
  if (first != nullptr && second != nullptr) {
    return first->compare(*second);
  }
  // Beside a time, it is the other side that is wrong.
  const auto result = first != nullptr ? operand(right) <=> operand(left) : operand(left) <=> operand(right);
  return static_cast<int>(result > 0) - static_cast<int>(result < 0);
}

}  // namespace levity
