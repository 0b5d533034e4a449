#include "engine/fault.hpp"
#include "engine/functions/function.hpp"

namespace levity {
namespace {

Value round_to(const Arguments& a, const Context& /*context*/) {
  constexpr std::int64_t kMostPlaces = 100;
  const std::int64_t places = a.size() > 1 ? a[1].integer() : 0;
  if (places > kMostPlaces || places < -kMostPlaces) {
    throw Fault("round() takes at most 100 places");
  }
  return a[0].number().rounded(static_cast<int>(places));
}

Value absolute(const Arguments& a, const Context& /*context*/) {
  const Decimal number = a[0].number();
  return number < Decimal(0) ? -number : number;
}

}  // namespace

FunctionGroup number_functions() {
  using enum Function::Takes;
  using A = const Arguments&;
  using C = const Context&;
  return {"Numbers",
          {
              {"number(text)", "An exact decimal. Fails on other text, such as `<5` or `1,5`.", kPresent,
               [](A a, C) -> Value { return a[0].number(); }},
              {"is_number(text)", "Whether `number` can read it.", kValues,
               [](A a, C) -> Value { return Decimal::parse(a[0].text()).has_value(); }},
              {"round(number, places?)", "To exactly that many places, by default none. A half goes away from zero.",
               kPresent, round_to},
              {"floor(number)", "The whole number at or below it.", kPresent,
               [](A a, C) -> Value { return a[0].number().floor(); }},
              {"ceil(number)", "The whole number at or above it.", kPresent,
               [](A a, C) -> Value { return -(-a[0].number()).floor(); }},
              {"abs(number)", "Without its sign.", kPresent, absolute},
          }};
}

}  // namespace levity
