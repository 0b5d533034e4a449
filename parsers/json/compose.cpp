#include "parsers/json/compose.hpp"

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity::json {
namespace {

class Composer {
 public:
  void add_literal(std::string_view literal) {
    for (const char c : literal) {
      if (!in_string_ && (c == ']' || c == '}') && trim(json).ends_with(',')) {
        json.erase(json.rfind(','), 1);
      }
      in_string_ = in_string_ != (c == '"' && !escaping_);
      escaping_ = in_string_ && c == '\\' && !escaping_;
      json += c;
    }
  }

  void add_value(const Value& value) {
    if (escaping_) {
      throw Fault("a backslash stands before `${`", "for a backslash in JSON, write two");
    }
    const std::string text = in_string_ ? json_string(value.text()) : value.json();
    json += in_string_ ? text.substr(1, text.size() - 2) : text;
  }

  std::string json;

 private:
  bool in_string_ = false;
  bool escaping_ = false;
};

}  // namespace

std::string compose(Pieces pieces) {
  Composer composer;
  for (const Piece& piece : pieces) {
    composer.add_literal(piece.literal);
    if (piece.value) {
      composer.add_value(*piece.value);
    }
  }
  return std::move(composer.json);
}

}  // namespace levity::json
