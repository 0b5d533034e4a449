#include "engine/expression/template.hpp"

#include <array>

namespace levity {

Template::Template(std::string_view text, const Names& names) : source_(text) {
  for (Scanner scanner(text); !scanner.rest().empty();) {
    if (parts_.back().expression) {
      parts_.emplace_back();
    }
    Part& part = parts_.back();
    if (scanner.take("$${")) {
      part.literal += "${";
    } else if (!scanner.take("${")) {
      part.literal += scanner.peek();
      scanner.advance(1);
    } else if (Expression expression = compile_embedded(scanner, names); expression.configured()) {
      part.literal += expression.constant()->text();
    } else {
      part.expression = std::move(expression);
    }
  }
}

Template Template::literal(std::string text) {
  Template result;
  result.source_ = text;
  result.parts_.front().literal = std::move(text);
  return result;
}

const std::string* Template::constant() const { return parts_.front().expression ? nullptr : &prefix(); }

void Template::fill(const Context& context, FunctionRef<void(Pieces)> use) const {
  const auto piece = [&](const Part& part) {
    return Piece{part.literal, part.expression ? std::optional((*part.expression)(context)) : std::nullopt};
  };
  if (parts_.size() == 1) {
    use(std::array{piece(parts_.front())});
    return;
  }
  std::vector<Piece> pieces;
  pieces.reserve(parts_.size());
  for (const Part& part : parts_) {
    pieces.push_back(piece(part));
  }
  use(pieces);
}

std::vector<Piece> Template::outline() const {
  std::vector<Piece> pieces;
  pieces.reserve(parts_.size());
  for (const Part& part : parts_) {
    pieces.push_back({part.literal, part.expression ? std::optional(Value()) : std::nullopt});
  }
  return pieces;
}

Value Template::value(const Context& context) const {
  if (const Part& first = parts_.front(); parts_.size() == 1 && first.literal.empty() && first.expression) {
    return (*first.expression)(context);
  }
  std::string text;
  for (const Part& part : parts_) {
    text += part.literal;
    text += part.expression ? (*part.expression)(context).text() : "";
  }
  return text;
}

}  // namespace levity
