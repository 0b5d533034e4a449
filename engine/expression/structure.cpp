#include "engine/expression/structure.hpp"

namespace levity {
namespace {

Value value_of(const Template& text, const Context& context) {
  const std::string& source = text.source();
  if (!text.typed()) {
    return text.value(context);
  }
  if (source == "null") {
    return Value::Null();
  }
  return source == "true" || source == "false" ? Value(source == "true") : Value(Decimal::spelled(source));
}

void append(const Structure& structure, const Context& context, Value::List& list);

Value one_value(const Structure& structure, const Context& context) {
  if (structure.text) {
    return value_of(*structure.text, context);
  }
  if (!structure.names) {
    Value::List list;
    for (const Structure& item : structure.items) {
      append(item, context, list);
    }
    return list;
  }
  Value::Object object;
  for (std::size_t i = 0; i < structure.items.size(); ++i) {
    if (auto member = structure.items[i].value(context)) {
      object.names.push_back((*structure.names)[i]);
      object.values.push_back(std::move(*member));
    }
  }
  return object;
}

void append(const Structure& structure, const Context& context, Value::List& list) {
  const auto once = [&] {
    if (!structure.condition || structure.condition->test(context)) {
      list.push_back(one_value(structure, context));
    }
  };
  if (structure.loop) {
    loop(*structure.loop, context, {}, once);
  } else {
    once();
  }
}

}  // namespace

std::optional<Value> Structure::value(const Context& context) const {
  Value::List list;
  append(*this, context, list);
  if (loop) {
    return list;
  }
  return list.empty() ? std::nullopt : std::optional(std::move(list.front()));
}

}  // namespace levity
