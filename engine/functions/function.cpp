#include "engine/functions/function.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity {
namespace {

void check_count(const Function& function, std::size_t given) {
  const std::string& signature = function.signature;
  const auto count = [&](char mark) { return static_cast<std::size_t>(std::ranges::count(signature, mark)); };
  const std::size_t declared = signature.ends_with("()") ? 0 : count(',') + 1;
  if (given < declared - count('?') || (given > declared && !signature.ends_with("...)"))) {
    throw Fault(fmt::format("wrong number of arguments for {}()", function.name()), "it is " + signature);
  }
}

/// A path without `[*]` reads one value, so `count(OBX)` would be 1 however many there are.
void check_list(const Function& function, const std::vector<Expression>& arguments) {
  const bool needs_list =
      function.signature.find("(list,") != std::string::npos || function.signature.ends_with("(list)");
  if (needs_list && !arguments[0].path().empty() && arguments[0].shape() == Expression::Shape::kText) {
    throw Fault(fmt::format("{}() needs a list, and {} is one value", function.name(), arguments[0].path()),
                "for all of them, use `*`, as in OBX[*]-5, PID-3[*] or OBX[* OBX-11 == \"F\"]");
  }
}

Function::Body body_of(const Function& function, const std::vector<Expression>& arguments) {
  Function::Body body = function.prepare ? function.prepare(arguments) : function.body;
  if (function.takes != Function::Takes::kPresent) {
    return body;
  }
  return [body = std::move(body)](const Arguments& values, const Context& context) {
    return values[0].empty() && !values[0].is<Value::List>() ? values[0] : body(values, context);
  };
}

}  // namespace

Expression Function::bind(const std::vector<Expression>& arguments) const {
  check_count(*this, arguments.size());
  check_list(*this, arguments);
  if (lazy) {
    return Expression([this, arguments](const Context& context) { return lazy(arguments, context); });
  }
  return Expression([call = body_of(*this, arguments), arguments](const Context& context) {
    return call(evaluate_all(arguments, context), context);
  });
}

Expression Function::bind_itemwise(const std::vector<Expression>& arguments) const {
  check_count(*this, arguments.size());
  if (lazy) {
    return Expression([this, arguments](const Context& context) {
      std::vector<Expression> bound = arguments;
      return for_each_item(arguments[0](context), [&](const Value& item) {
        bound[0] = Expression::of(item);
        return lazy(bound, context);
      });
    });
  }
  return Expression([call = body_of(*this, arguments), arguments](const Context& context) {
    Arguments values = evaluate_all(arguments, context);
    return for_each_item(std::exchange(values[0], {}), [&](const Value& item) {
      values[0] = item;
      return call(values, context);
    });
  });
}

const std::vector<FunctionGroup>& function_groups() {
  static const std::vector<FunctionGroup> groups{choice_functions(), text_functions(), list_functions(),
                                                 number_functions(), time_functions(), encoding_functions()};
  return groups;
}

const Function& function_named(const std::string& name) {
  std::vector<std::string> known;
  for (const FunctionGroup& group : function_groups()) {
    for (const Function& function : group.functions) {
      if (known.emplace_back(function.name()) == name) {
        return function;
      }
    }
  }
  throw Fault(fmt::format("unknown function `{}`", name), suggest(name, known));
}

Value for_each_item(const Value& value, FunctionRef<Value(const Value&)> apply) {
  const auto* list = value.as<Value::List>();
  if (list == nullptr) {
    return apply(value);
  }
  Value::List results;
  results.reserve(list->size());
  for (const Value& item : *list) {
    results.push_back(apply(item));
  }
  return results;
}

Value::List evaluate_all(const std::vector<Expression>& expressions, const Context& context) {
  Value::List values;
  values.reserve(expressions.size());
  for (const Expression& expression : expressions) {
    values.push_back(expression(context));
  }
  return values;
}

}  // namespace levity
