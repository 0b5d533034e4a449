#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "engine/path.hpp"

namespace levity {

/// A compiled expression. It does not change, so threads may share it. Evaluating throws Fault for bad input.
class Expression {
 public:
  using Evaluator = std::function<Value(const Context&)>;

  /// What is known of its value before any message is seen.
  enum class Shape : std::uint8_t { kUnknown, kText, kList };

  explicit Expression(Evaluator evaluator, Shape shape = Shape::kUnknown)
      : evaluator_(std::make_shared<const Evaluator>(std::move(evaluator))), shape_(shape) {}

  /// A constant. If `configured`, it comes from the configuration and goes into text as it is.
  static Expression of(Value value, bool configured = false);

  /// Reads a path.
  static Expression of(const PathPtr& path);

  Value operator()(const Context& context) const { return constant_ ? *constant_ : (*evaluator_)(context); }
  bool test(const Context& context) const { return (*this)(context).truth(); }

  Shape shape() const { return shape_; }
  /// Its value, if that does not depend on a message; otherwise nullptr.
  const Value* constant() const { return constant_.get(); }
  bool configured() const { return configured_; }
  /// The path that it reads, if that is all that it does.
  std::string path() const { return path_ ? path_->text() : ""; }

 private:
  Expression() = default;

  std::shared_ptr<const Evaluator> evaluator_;
  std::shared_ptr<const Value> constant_;
  PathPtr path_;
  Shape shape_ = Shape::kUnknown;
  bool configured_ = false;
};

}  // namespace levity
