#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/expression/expression.hpp"
#include "engine/expression/parser.hpp"
#include "engine/path.hpp"

namespace levity {

/// Text with `${expression}` in it, and blocks from `${for PATH}` or `${if CONDITION}` to `${end}`. What comes from
/// the configuration (`env.`, `secret()`) becomes literal text.
class Template {
 public:
  /// `unquoted` tells that YAML has the text without quotes; see Piece::typed. Throws SyntaxFault.
  Template(std::string_view text, const Names& names, bool unquoted = false);

  /// Text that holds no expression, whatever it looks like.
  static Template literal(std::string text);
  /// A YAML list or map, which `expression` fills in.
  static Template structure(Expression expression);

  /// As it was written.
  const std::string& source() const { return source_; }
  /// Its text, if it holds no expression; otherwise nullptr.
  const std::string* constant() const;
  /// The literal text before the first expression.
  const std::string& prefix() const { return parts_.front().literal; }
  bool is_structure() const { return structure_; }
  bool typed() const { return typed_; }

  /// Evaluates the expressions, and lends the result to `use`.
  void fill(const Context& context, FunctionRef<void(Pieces)> use) const;

  /// The literals, with a missing value for each expression, each loop once, and the first choice of each `if`.
  std::vector<Piece> outline() const;

  /// A lone expression keeps its type. Anything else gives text.
  Value value(const Context& context) const;

 private:
  struct Block;
  /// The literal comes first, and then the expression or the block.
  struct Part {
    std::string literal;
    std::optional<Expression> expression = {};
    std::shared_ptr<const Block> block = {};
  };
  using Parts = std::vector<Part>;
  class Compiler;
  class Expansion;

  Template() = default;

  std::string source_;
  Parts parts_ = {Part()};
  /// Where there are blocks: the parts that `outline` shows.
  Parts flat_;
  bool typed_ = false;
  bool structure_ = false;
};

}  // namespace levity
