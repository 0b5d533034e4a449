#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "engine/expression/expression.hpp"

namespace levity {

using Arguments = Value::List;

/// A function of the expression language. Checking calls and the reference page both come from this declaration.
struct Function {
  using Body = std::function<Value(const Arguments&, const Context&)>;

  enum class Takes : std::uint8_t {
    /// Single values.
    kValues,
    /// Single values. If the first is missing, empty or null, that is the result, so optional fields stay as they are.
    kPresent,
    /// Single values or lists. Inside any(), all() and each(), it applies to each item of its first argument.
    kAnything,
    kLists,
    /// A list, and inside the call operators and functions apply to each item.
    kTests,
  };

  /// As the reference shows it: `name(required, optional?, repeated...)`.
  std::string signature;
  std::string help;
  Takes takes;
  Body body = {};
  /// In place of `body`: makes one for a call, so that constant arguments are checked and compiled once.
  std::function<Body(const std::vector<Expression>&)> prepare = {};
  /// In place of `body`: for a function that evaluates only the arguments that it needs.
  std::function<Value(const std::vector<Expression>&, const Context&)> lazy = {};

  std::string name() const { return signature.substr(0, signature.find('(')); }

  /// A call with these arguments. Throws Fault if they will not do.
  Expression bind(const std::vector<Expression>& arguments) const;
  /// The same, but a list as the first argument gives a list of results.
  Expression bind_itemwise(const std::vector<Expression>& arguments) const;
};

struct FunctionGroup {
  std::string title;
  std::vector<Function> functions;
};

FunctionGroup choice_functions();
FunctionGroup text_functions();
FunctionGroup list_functions();
FunctionGroup number_functions();
FunctionGroup time_functions();
FunctionGroup encoding_functions();

const std::vector<FunctionGroup>& function_groups();

/// Throws Fault.
const Function& function_named(const std::string& name);

/// Applies `apply` to a value, or to each item if it is a list.
Value for_each_item(const Value& value, FunctionRef<Value(const Value&)> apply);

Value::List evaluate_all(const std::vector<Expression>& expressions, const Context& context);

/// Prepares a function whose argument number `index` is costly to compile, such as a regular expression. A constant
/// is compiled once, when the configuration loads.
template <typename Compile, typename Apply>
auto with_compiled(std::size_t index, Compile compile, Apply apply) {
  return [=](const std::vector<Expression>& arguments) -> Function::Body {
    if (const Value* constant = arguments.at(index).constant()) {
      return [apply, compiled = compile(constant->text())](const Arguments& values, const Context& context) {
        return Value(apply(compiled, values, context));
      };
    }
    return [=](const Arguments& values, const Context& context) {
      return Value(apply(compile(values[index].text()), values, context));
    };
  };
}

}  // namespace levity
