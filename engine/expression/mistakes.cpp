#include "engine/expression/mistakes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/support/text.hpp"

namespace levity {

void fail_at_leftover(const Scanner& scanner, const std::string& otherwise) {
  const std::string_view rest = scanner.rest();
  if (rest.starts_with('=')) {
    scanner.fail("`=` is not an operator", "compare with `==`");
  }
  if (rest.starts_with('&') || rest.starts_with('|')) {
    scanner.fail("not an operator", "write `and` or `or`");
  }
  if (rest.starts_with('-')) {
    scanner.fail("minus needs a space on each side", "write `a - b`");
  }
  scanner.fail(otherwise);
}

void require_single(std::size_t start, const Expression& operand) {
  if (operand.shape() == Expression::Shape::kList) {
    throw SyntaxFault(start, "a list stands where one value is needed", "use join(), any() or `in`");
  }
}

void refuse_bare_word(std::size_t start, const Expression& operand) {
  if (const std::string word = operand.path(); !word.empty() && std::ranges::all_of(word, is_word)) {
    throw SyntaxFault(start, fmt::format("`{}` has no quotes, so it is a path", word),
                      fmt::format("for text, write \"{0}\"; for the segment, write {0}[1]", word));
  }
}

void check_operand(const Operator& op, std::size_t start, const Expression& operand) {
  refuse_bare_word(start, operand);
  if (op.needs_numbers && operand.shape() == Expression::Shape::kText) {
    throw SyntaxFault(
        start, fmt::format("`{}` needs numbers or times, and this is text", op.symbol),
        op.symbol == "+" ? "wrap it in number(); to join text, use concat()" : "wrap it in number() or time()");
  }
}

}  // namespace levity
