#include "engine/expression/scanner.hpp"

#include "engine/support/text.hpp"

namespace levity {

std::string_view Scanner::take_while(bool (*belongs)(char)) {
  const std::size_t start = position_;
  while (belongs(peek())) {
    ++position_;
  }
  return since(start);
}

void Scanner::skip_space() {
  take_while([](char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; });
}

bool Scanner::take(std::string_view symbol) {
  const bool found = rest().starts_with(symbol);
  position_ += found ? symbol.size() : 0;
  return found;
}

std::string_view Scanner::take_word() { return take_while(is_word); }
std::string_view Scanner::take_digits() { return take_while(is_digit); }

std::string Scanner::take_string() {
  constexpr std::string_view kEscaped = "nrt\"\\";
  constexpr std::string_view kMeant = "\n\r\t\"\\";
  const std::size_t start = position_;
  const char quote = peek();
  std::string text;
  for (advance(1); peek() != quote; advance(1)) {
    if (rest().empty()) {
      throw SyntaxFault(start, "this quote is never closed", "");
    }
    const auto escape = quote == '"' && peek() == '\\' ? kEscaped.find(peek(1)) : std::string::npos;
    text += escape == std::string::npos ? peek() : kMeant[escape];
    advance(escape == std::string::npos ? 0 : 1);
  }
  advance(1);
  return text;
}

bool Scanner::take_symbol(std::string_view symbol) {
  skip_space();
  return take(symbol);
}

bool Scanner::take_keyword(std::string_view keyword) {
  skip_space();
  return !is_word(peek(keyword.size())) && take(keyword);
}

void Scanner::expect(std::string_view symbol) {
  if (!take_symbol(symbol)) {
    fail("expected `" + std::string(symbol) + "`");
  }
}

void Scanner::fail(const std::string& cause, std::string fix) const {
  throw SyntaxFault(position_, cause, std::move(fix));
}

}  // namespace levity
