#include "parsers/json/compose.hpp"

#include <utility>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity::json {
namespace {

class Composer {
 public:
  void add_literal(std::string_view literal) {
    for (const char c : literal) {
      if (std::exchange(after_value_, false) && (is_word(c) || c == '.')) {
        throw Fault("text follows a value outside quotes", "to make a string, put quotes around both");
      }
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
    if (const std::string_view before = trim(json);
        !in_string_ && !before.empty() && std::string_view("[,:").find(before.back()) == std::string_view::npos) {
      throw Fault("a value outside quotes must follow `[`, `,` or `:`", "in a loop, put a comma after it");
    }
    const std::string text = in_string_ ? json_string(value.text()) : value.json();
    json += in_string_ ? text.substr(1, text.size() - 2) : text;
    after_value_ = !in_string_;
  }

  std::string json;

 private:
  bool in_string_ = false;
  bool escaping_ = false;
  bool after_value_ = false;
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
