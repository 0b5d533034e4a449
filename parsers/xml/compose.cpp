#include "parsers/xml/compose.hpp"

#include "engine/fault.hpp"
#include "parsers/xml/markup.hpp"

namespace levity::xml {
namespace {

class Composer {
 public:
  void add_literal(std::string_view literal) {
    for (const char c : literal) {
      xml += c;
      state_ = next_state(c);
      const bool resolves = state_ == State::kText || state_ == State::kQuoted;
      in_reference_ = resolves && (c == '&' || (in_reference_ && c != ';'));
    }
  }

  void add_value(const std::string& text) {
    if (in_reference_) {
      throw Fault("a `&` stands before `${`", "for an ampersand in XML, write &amp;");
    }
    refuse_forbidden(text);
    switch (state_) {
      case State::kText:
        xml += escaped(text, Place::kText);
        break;
      case State::kQuoted:
        xml += escaped(text, quote_ == '"' ? Place::kDoubleQuotes : Place::kSingleQuotes);
        break;
      case State::kCdata:
        add_to_cdata(text);
        break;
      case State::kComment:
        add_to_comment(text);
        break;
      default:
        throw Fault("a value cannot be part of a name or a processing instruction",
                    "put it in text or in an attribute's quotes; to choose a name, use ${if}");
    }
  }

  std::string xml;

 private:
  enum class State : std::uint8_t { kText, kTag, kQuoted, kCdata, kComment, kInstruction };

  State next_state(char c) {
    switch (state_) {
      case State::kText:
        return c == '<' ? State::kTag : state_;
      case State::kQuoted:
        return c == quote_ ? State::kTag : state_;
      case State::kCdata:
        return xml.ends_with(kCdataEnd) ? State::kText : state_;
      case State::kComment:
        return xml.ends_with("-->") ? State::kText : state_;
      case State::kInstruction:
        return xml.ends_with("?>") ? State::kText : state_;
      default:
        return next_in_tag(c);
    }
  }

  State next_in_tag(char c) {
    if (c == '"' || c == '\'') {
      quote_ = c;
      return State::kQuoted;
    }
    if (xml.ends_with("<!--")) {
      return State::kComment;
    }
    if (xml.ends_with(kCdataStart)) {
      return State::kCdata;
    }
    if (xml.ends_with("<?")) {
      return State::kInstruction;
    }
    return c == '>' ? State::kText : State::kTag;
  }

  /// What a section cannot hold goes between two sections.
  void add_to_cdata(std::string_view text) {
    const auto interrupt = [&](std::string_view with) { xml.append(kCdataEnd).append(with).append(kCdataStart); };
    for (const char c : text) {
      if (c == '\r' || (c == '>' && xml.ends_with("]]"))) {
        interrupt(escaped({&c, 1}, Place::kText));
      } else {
        xml += c;
      }
    }
    if (text.ends_with(']')) {
      interrupt("");
    }
  }

  /// A comment has no escapes, and cannot hold two hyphens in a row.
  void add_to_comment(std::string_view text) {
    for (const char c : text) {
      xml.append(xml.ends_with('-') && (c == '-' || (c == '>' && xml.ends_with("--"))) ? " " : "").push_back(c);
    }
    xml += text.ends_with('-') ? " " : "";
  }

  State state_ = State::kText;
  char quote_ = '"';
  bool in_reference_ = false;
};

}  // namespace

std::string compose(Pieces pieces) {
  Composer composer;
  for (const Piece& piece : pieces) {
    composer.add_literal(piece.literal);
    if (piece.value) {
      composer.add_value(piece.value->text());
    }
  }
  return std::move(composer.xml);
}

}  // namespace levity::xml
