#include "engine/expression/expression.hpp"

namespace levity {

Expression Expression::of(Value value, bool configured) {
  Expression expression;
  if (value.is<Value::Text>()) {
    expression.shape_ = Shape::kText;
  } else if (value.is<Value::List>()) {
    expression.shape_ = Shape::kList;
  }
  expression.constant_ = std::make_shared<const Value>(std::move(value));
  expression.configured_ = configured;
  return expression;
}

Expression Expression::of(const PathPtr& path) {
  Expression expression([&read = *path](const Context& context) { return read.read(context); });
  expression.path_ = path;
  if (path->reads_list()) {
    expression.shape_ = Shape::kList;
  } else if (path->reads_text()) {
    expression.shape_ = Shape::kText;
  }
  return expression;
}

}  // namespace levity
