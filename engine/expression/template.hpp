#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/expression/parser.hpp"

namespace levity {

/// Text with `${expression}` in it. What comes from the configuration (`env.`, `secret()`) becomes literal text.
class Template {
 public:
  /// Throws SyntaxFault.
  Template(std::string_view text, const Names& names);

  /// Text that holds no expression, whatever it looks like.
  static Template literal(std::string text);

  /// As it was written.
  const std::string& source() const { return source_; }
  /// Its text, if it holds no expression; otherwise nullptr.
  const std::string* constant() const;
  /// The literal text before the first expression.
  const std::string& prefix() const { return parts_.front().literal; }

  /// Evaluates the expressions, and lends the result to `use`.
  void fill(const Context& context, FunctionRef<void(Pieces)> use) const;
  /// The literals, with a missing value for each expression.
  std::vector<Piece> outline() const;

  /// A lone expression keeps its type. Anything else gives text.
  Value value(const Context& context) const;

 private:
  struct Part {
    std::string literal;
    std::optional<Expression> expression = {};
  };

  Template() = default;

  std::string source_;
  std::vector<Part> parts_ = {Part()};
};

}  // namespace levity
