#include "engine/fault.hpp"
#include "engine/functions/function.hpp"

namespace levity {
namespace {

using Expressions = std::vector<Expression>;

Value choose(const Expressions& arguments, const Context& context) {
  if (arguments[0].test(context)) {
    return arguments[1](context);
  }
  return arguments.size() > 2 ? arguments[2](context) : Value();
}

Value first_present(const Expressions& arguments, const Context& context) {
  Value value;
  for (const Expression& argument : arguments) {
    value = argument(context);
    if (!value.empty()) {
      break;
    }
  }
  return value;
}

Value required(const Expressions& arguments, const Context& context) {
  Value value = arguments[0](context);
  if (value.empty()) {
    const std::string name = arguments[0].path();
    throw Fault(name.empty() ? "a required value is empty" : name + " is required, but is empty",
                arguments.size() > 1 ? arguments[1](context).text() : "");
  }
  return value;
}

}  // namespace

FunctionGroup choice_functions() {
  using enum Function::Takes;
  return {"Defaults and conditions",
          {
              {.signature = "if(condition, then, otherwise?)",
               .help = "Chooses. Only the chosen value is evaluated.",
               .takes = kAnything,
               .lazy = choose},
              {.signature = "default(value, others...)",
               .help = "The first value that is not missing, empty or null; failing that, the last.",
               .takes = kAnything,
               .lazy = first_present},
              {.signature = "required(value, explanation?)",
               .help = "The value. Fails the message if it is missing, empty or null.",
               .takes = kAnything,
               .lazy = required},
              {"empty(value)", "Whether it is missing, empty, null or an empty list.", kAnything,
               [](const Arguments& a, const Context&) { return Value(a[0].empty()); }},
              {"exists(value)", "The opposite of `empty`. `exists(NK1)` tests for a segment.", kAnything,
               [](const Arguments& a, const Context&) { return Value(!a[0].empty()); }},
              {"fail(explanation)", "Fails the message.", kValues,
               [](const Arguments& a, const Context&) -> Value { throw Fault("fail() was called", a[0].text()); }},
          }};
}

}  // namespace levity
