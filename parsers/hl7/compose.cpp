#include "parsers/hl7/compose.hpp"

#include <algorithm>
#include <optional>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"
#include "parsers/hl7/escapes.hpp"

namespace levity::hl7 {
namespace {

constexpr Delimiters kStandard;
constexpr char kSegmentEnd = '\r';

bool has_any(std::string_view text, std::string_view marks) {
  return std::ranges::any_of(marks, [text](char mark) { return text.find(mark) != std::string_view::npos; });
}

/// The delimiters that a value at this level cannot hold. Without a level, it stands within other text.
std::string_view forbidden_at(std::optional<Level> level) {
  constexpr std::array<std::string_view, 4> kForbidden{"", "\r|", "\r|~^", "\r|~^&"};
  return kForbidden.at(static_cast<std::size_t>(level.value_or(Level::kSubcomponent)));
}

/// The level of what stands beside this character.
std::optional<Level> level_beside(char c, const Delimiters& delimiters) {
  if (c == '\r' || c == '\n') {
    return Level::kSegments;
  }
  if (c == delimiters.field || c == delimiters.repetition) {
    return Level::kField;
  }
  if (c == delimiters.component) {
    return Level::kComponent;
  }
  return c == delimiters.subcomponent ? std::optional(Level::kSubcomponent) : std::nullopt;
}

void append_value(std::string& out, const Value& value, std::optional<Level> level) {
  const auto* list = value.as<Value::List>();
  const auto* text = value.as<Value::Text>();
  if (list != nullptr && level && *level <= Level::kField) {
    for (const Value& item : *list) {
      out += &item == list->data() ? "" : std::string(1, *level == Level::kField ? '~' : kSegmentEnd);
      append_value(out, item, level);
    }
  } else if (value.is<Value::Null>()) {
    out += level ? "\"\"" : "";
  } else if (text == nullptr) {
    append_escaped(out, value.text(), kStandard);
  } else if (!text->notation.empty() && !has_any(text->notation, forbidden_at(level))) {
    out += text->notation;
  } else if (text->text == "\"\"") {
    out += R"(\X2222\)";
  } else {
    append_escaped(out, text->text, kStandard);
  }
}

void append_literal(std::string& out, std::string_view literal, Level level, const Delimiters& delimiters) {
  while (level == Level::kSegments && has_any(literal, "\r\n")) {
    const std::size_t end = literal.find_first_of("\r\n");
    append_transcribed(out, literal.substr(0, end), delimiters, kStandard);
    out += kSegmentEnd;
    literal.remove_prefix(end + 1);
  }
  append_transcribed(out, literal, delimiters, kStandard);
}

/// The level of the place that the value of piece `index` has to itself, if it has one.
std::optional<Level> level_of_value(Pieces pieces, std::size_t index, Level outermost, const Delimiters& delimiters) {
  const auto side = [&](std::string_view literal, bool at_edge, bool before) -> std::optional<Level> {
    if (literal.empty()) {
      return at_edge ? std::optional(outermost) : std::nullopt;
    }
    const auto level = level_beside(before ? literal.back() : literal.front(), delimiters);
    return level >= outermost ? level : std::nullopt;
  };
  const bool last = index + 1 == pieces.size();
  const auto left = side(pieces[index].literal, index == 0, true);
  const auto right = side(last ? "" : pieces[index + 1].literal, last, false);
  return left && right ? std::max(left, right) : std::nullopt;
}

std::string join_pieces(Pieces pieces, Level outermost, const Delimiters& literals) {
  std::string out;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    append_literal(out, pieces[i].literal, outermost, literals);
    if (const auto& value = pieces[i].value) {
      append_value(out, *value, level_of_value(pieces, i, outermost, literals));
    }
  }
  return out;
}

}  // namespace

bool has_list(Pieces pieces) {
  return std::ranges::any_of(pieces, [](const Piece& piece) { return piece.value && piece.value->is<Value::List>(); });
}

std::string compose(Pieces pieces, Level level) {
  if (level != Level::kField && has_list(pieces)) {
    throw Fault("a list cannot go into a component; write it to the field, or use join() or first()");
  }
  std::string out = join_pieces(pieces, Level::kField, kStandard);
  if (has_any(out, "|")) {
    throw Fault("`|` would start another field; for the character, write \\F\\");
  }
  if (level == Level::kComponent && !has_any(out, "&~")) {
    std::ranges::replace(out, '^', '&');
  }
  if (has_any(out, forbidden_at(level))) {
    throw Fault(
        "the value has repetitions or parts that do not fit into a component; write it to the field, or use text() or "
        "join()");
  }
  return out;
}

std::vector<std::string> compose_segments(Pieces pieces, const Delimiters& literals) {
  std::vector<std::string> segments;
  for_each_piece(join_pieces(pieces, Level::kSegments, literals), kSegmentEnd, [&](std::string_view line) {
    if (!trim(line).empty()) {
      segments.emplace_back(line);
    }
  });
  return segments;
}

}  // namespace levity::hl7
