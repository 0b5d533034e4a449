#include "engine/functions/function.hpp"

#include <fmt/format.h>

#include <algorithm>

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
  if (lazy) {
    return Expression([this, arguments](const Context& context) { return lazy(arguments, context); });
  }
  return Expression([call = body_of(*this, arguments), arguments](const Context& context) {
    return call(evaluate_all(arguments, context), context);
  });
}

Expression Function::bind_itemwise(const std::vector<Expression>& arguments) const {
  check_count(*this, arguments.size());
  return Expression([call = body_of(*this, arguments), arguments](const Context& context) -> Value {
    Arguments values = evaluate_all(arguments, context);
    if (!values[0].is<Value::List>()) {
      return call(values, context);
    }
    Value::List results = values[0].items();
    for (Value& item : results) {
      values[0] = std::move(item);
      item = call(values, context);
    }
    return results;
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

Value::List evaluate_all(const std::vector<Expression>& expressions, const Context& context) {
  Value::List values;
  values.reserve(expressions.size());
  for (const Expression& expression : expressions) {
    values.push_back(expression(context));
  }
  return values;
}

}  // namespace levity
