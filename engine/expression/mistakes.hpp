#pragma once

#include <string>

#include "engine/expression/expression.hpp"
#include "engine/expression/operators.hpp"
#include "engine/expression/scanner.hpp"

/// The mistakes that people often make in expressions. Each function throws SyntaxFault, with the likely fix. `start`
/// is where the operand stands.
namespace levity {

/// Explains why the expression ends at the scanner's position, when it should not.
[[noreturn]] void fail_at_leftover(const Scanner& scanner, const std::string& otherwise);

void require_single(std::size_t start, const Expression& operand);

/// In `MSH-9.1 == ADT`, the last word is a valid path to a segment, but it is meant as text.
void refuse_bare_word(std::size_t start, const Expression& operand);

void check_operand(const Operator& op, std::size_t start, const Expression& operand);

}  // namespace levity
