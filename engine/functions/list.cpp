#include <algorithm>
#include <list>
#include <unordered_set>
#include <utility>

#include "engine/expression/operators.hpp"
#include "engine/fault.hpp"
#include "engine/functions/function.hpp"

namespace levity {
namespace {

Value join(const Arguments& a, const Context& /*context*/) {
  const std::string separator = a[1].text();
  std::string text;
  bool first = true;
  for (const Value& item : a[0].items()) {
    text += std::exchange(first, false) ? "" : separator;
    text += item.text();
  }
  return text;
}

Value split(const Arguments& a, const Context& /*context*/) {
  const std::string text = a[0].text();
  const std::string separator = a[1].text();
  if (separator.empty()) {
    throw Fault("split() needs a separator");
  }
  Value::List pieces;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    pieces.emplace_back(text.substr(start, end - start));
    start = end + separator.size();
  }
  return pieces;
}

Value item_at(const Value& list, std::int64_t position) {
  const Value::List items = list.items();
  if (position == 0) {
    throw Fault("item() counts from 1");
  }
  const std::int64_t index = position > 0 ? position - 1 : std::ssize(items) + position;
  return index >= 0 && index < std::ssize(items) ? items[static_cast<std::size_t>(index)] : Value();
}

Value::List present(const Value& list) {
  Value::List items = list.items();
  std::erase_if(items, [](const Value& item) { return item.empty(); });
  return items;
}

Value unique(const Arguments& a, const Context& /*context*/) {
  std::unordered_set<std::string> seen;
  Value::List items = a[0].items();
  std::erase_if(items, [&](const Value& item) { return !seen.insert(item.text()).second; });
  return items;
}

/// A bare date equals every time of its day, which is not the strict order that std::sort relies on. A list's own
/// sort is safe with it.
Value sorted(const Arguments& a, const Context& /*context*/) {
  const Value::List given = present(a[0]);
  std::list<Value> items(given.begin(), given.end());
  items.sort([](const Value& left, const Value& right) {
    return left.is<Value::Text>() && right.is<Value::Text>() ? left.bytes() < right.bytes() : order(left, right) < 0;
  });
  return Value::List(items.begin(), items.end());
}

Value reversed(const Arguments& a, const Context& /*context*/) {
  Value::List items = a[0].items();
  std::ranges::reverse(items);
  return items;
}

Value::List flatten(const Arguments& a) {
  Value::List all;
  for (const Value& argument : a) {
    std::ranges::move(argument.items(), std::back_inserter(all));
  }
  return all;
}

Value extreme(const Arguments& a, int sign) {
  Value best;
  for (Value& item : present(flatten(a))) {
    Value candidate = item.is<Timestamp>() ? std::move(item) : Value(item.number());
    if (best.empty() || order(candidate, best) == sign) {
      best = std::move(candidate);
    }
  }
  return best;
}

Value sum(const Arguments& a, const Context& /*context*/) {
  Decimal total(0);
  for (const Value& item : present(a[0])) {
    total = total + item.number();
  }
  return total;
}

}  // namespace

FunctionGroup list_functions() {
  using enum Function::Takes;
  using A = const Arguments&;
  using C = const Context&;
  return {"Lists",
          {
              {"join(list, separator)", "The items as one text.", kLists, join},
              {"split(text, separator)", "The pieces of a text, as a list.", kValues, split},
              {"count(list)", "The number of items.", kLists,
               [](A a, C) -> Value { return Decimal(std::ssize(a[0].items())); }},
              {"first(list)", "The first item.", kLists, [](A a, C) { return item_at(a[0], 1); }},
              {"last(list)", "The last item.", kLists, [](A a, C) { return item_at(a[0], -1); }},
              {"item(list, position)", "One item, counted from 1, or from the end if negative.", kLists,
               [](A a, C) { return item_at(a[0], a[1].integer()); }},
              {"any(test)", "Whether the test holds for some item: `any(OBX[*]-8 == \"H\")`.", kTests,
               [](A a, C) -> Value { return std::ranges::any_of(a[0].items(), &Value::truth); }},
              {"all(test)", "Whether it holds for every item. True of an empty list.", kTests,
               [](A a, C) -> Value {
                 return a[0].is<Value::List>() ? std::ranges::all_of(a[0].items(), &Value::truth) : a[0].truth();
               }},
              {"each(expression)", "The list of results for each item: `each(upper(OBX[*]-3.1))`.", kTests,
               [](A a, C) -> Value { return a[0].items(); }},
              {"position()", "Inside the step `each` or a template's `for`: which turn this is, from 1.", kValues,
               [](A, C c) -> Value { return Decimal(c.run.position); }},
              {"compact(list)", "Without its empty items.", kLists, [](A a, C) -> Value { return present(a[0]); }},
              {"unique(list)", "Without repeats.", kLists, unique},
              {"sorted(list)", "Its non-empty items in order. Text is ordered by code point.", kLists, sorted},
              {"reversed(list)", "Last item first.", kLists, reversed},
              {"append(lists...)", "All their items in one list.", kLists, [](A a, C) -> Value { return flatten(a); }},
              {"sum(list)", "The exact sum of the non-empty items, read as numbers.", kLists, sum},
              {"min(values...)", "The least number or earliest time.", kLists, [](A a, C) { return extreme(a, -1); }},
              {"max(values...)", "The greatest number or latest time.", kLists, [](A a, C) { return extreme(a, 1); }},
          }};
}

}  // namespace levity
