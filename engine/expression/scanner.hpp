#pragma once

#include <string>
#include <string_view>

#include "engine/fault.hpp"

namespace levity {

/// A mistake in an expression or a template, at a byte offset.
class SyntaxFault : public Fault {
 public:
  SyntaxFault(std::size_t offset, const std::string& cause, std::string fix)
      : Fault(cause, std::move(fix)), offset_(offset) {}
  std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
};

/// A position in an expression's text, shared by the parser and by the formats that compile paths.
class Scanner {
 public:
  explicit Scanner(std::string_view text, std::size_t position = 0) : text_(text), position_(position) {}

  std::size_t position() const { return position_; }
  std::string_view rest() const { return text_.substr(position_); }
  std::string_view since(std::size_t start) const { return text_.substr(start, position_ - start); }
  /// NUL past the end.
  char peek(std::size_t ahead = 0) const { return ahead < rest().size() ? rest()[ahead] : '\0'; }

  void advance(std::size_t count) { position_ += count; }
  void skip_space();

  /// Each of these takes its token if it stands right at the position.
  bool take(std::string_view symbol);
  std::string_view take_word();
  std::string_view take_digits();
  std::string_view take_while(bool (*belongs)(char));
  /// From the opening quote. Single quotes hold text as it is. In double quotes a backslash starts \n, \r, \t, \" or
  /// \\, and is otherwise itself.
  std::string take_string();

  /// These skip white space first.
  bool take_symbol(std::string_view symbol);
  bool take_keyword(std::string_view keyword);
  void expect(std::string_view symbol);

  [[noreturn]] void fail(const std::string& cause, std::string fix = {}) const;

 private:
  std::string_view text_;
  std::size_t position_;
};

}  // namespace levity
