#include "parsers/hl7/json.hpp"

#include <fmt/format.h>

#include <map>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"
#include "parsers/data/tree.hpp"
#include "parsers/hl7/compose.hpp"
#include "parsers/hl7/escapes.hpp"
#include "parsers/hl7/selector.hpp"

namespace levity::hl7 {
namespace {

constexpr Delimiters kStandard;
constexpr std::string_view kDeclaration = R"(MSH|^~\&)";
/// What parts a segment, a repetition and a component. Each of these is a depth.
constexpr std::string_view kSeparators = "|^&";

std::string notation_of(const std::string& text) { return compose(std::array{Piece{"", Value(text)}}, Level::kField); }

void append_leaf(std::string_view notation, std::string& out) {
  if (notation == R"("")") {
    out += "null";
    return;
  }
  if (is_plain(notation, kStandard)) {
    append_json_string(out, notation);
    return;
  }
  // Formatting and hexadecimal escapes would not come back from the text alone.
  const std::string text = unescape(notation);
  out += notation_of(text) == notation ? json_string(text) : to_json({{"text", text}, {"hl7", std::string(notation)}});
}

void append_part(std::string_view notation, std::size_t depth, std::string& out);

void append_field(std::string_view notation, std::string& out) {
  if (notation.find('~') == std::string_view::npos) {
    append_part(notation, 1, out);
    return;
  }
  char before = '[';
  for_each_piece(notation, '~',
                 [&](std::string_view repetition) { append_part(repetition, 1, out += std::exchange(before, ',')); });
  out += ']';
}

/// The parts that are not empty, and the last in any case, so that separators at the end come back.
void append_members(std::string_view notation, std::size_t depth, int number, std::string& out) {
  for_each_piece(notation, kSeparators[depth], [&](std::string_view part) {
    if (!part.empty() || part.end() == notation.end()) {
      fmt::format_to(std::back_inserter(out), R"({}"{}":)", out.back() == '{' ? "" : ",", number);
      depth == 0 ? append_field(part, out) : append_part(part, depth + 1, out);
    }
    ++number;
  });
}

void append_part(std::string_view notation, std::size_t depth, std::string& out) {
  if (notation.find_first_of(kSeparators.substr(depth)) == std::string_view::npos) {
    append_leaf(notation, out);
    return;
  }
  append_members(notation, depth, 1, out += '{');
  out += '}';
}

[[noreturn]] void refuse_shape(const std::string& cause) {
  throw Fault("this is not HL7 as `convert` gives it: " + cause, "to map other content to HL7, use the step `build`");
}

class Rebuilder {
 public:
  explicit Rebuilder(std::string_view json) : tree_(json) {}

  std::string run() {
    data::Node* segments = tree_.member(tree_.root(), "segments");
    if (segments == nullptr || !segments->is_array() || tree_.children(*segments) == nullptr) {
      refuse_shape("it has no list of `segments`");
    }
    std::string text = header(*segments->first);
    const Delimiters delimiters = Delimiters::declared_by(text);
    const Charset charset = Encoding::of(text, delimiters, {}).charset;
    for (data::Node* node = segments->first->next; node != nullptr; node = node->next) {
      text += '\r';
      append_transcribed(text, segment(*node), kStandard, delimiters);
    }
    auto bytes = charset.encode(text + '\r');
    if (!bytes) {
      throw Fault("the character set in MSH-18 lacks a character of the message");
    }
    return std::move(*bytes);
  }

 private:
  std::string header(data::Node& node) {
    data::Node* fields = tree_.member(node, "MSH");
    if (fields == nullptr || !fields->is_object()) {
      refuse_shape("the first segment is not MSH");
    }
    const auto declared = [&](std::string_view number, std::string_view otherwise) {
      const data::Node* field = tree_.member(*fields, number);
      return field == nullptr ? std::string(otherwise) : field->scalar();
    };
    const std::string field = declared("1", "|");
    std::string text = "MSH" + field + declared("2", kDeclaration.substr(4));
    const Delimiters delimiters = Delimiters::declared_by(text + field);
    if (delimiters.declaration_length() != text.size()) {
      refuse_shape("MSH-1 and MSH-2 are not delimiters");
    }
    append_transcribed(text, members(*fields, 0, 2), kStandard, delimiters);
    return text;
  }

  std::string segment(data::Node& node) {
    data::Node* fields = node.is_object() ? tree_.children(node) : nullptr;
    std::string line = node.text.starts_with('"') ? node.scalar() : "";
    if (fields != nullptr && fields->is_object() && fields->next == nullptr && fields->name.size() == 3 &&
        segment_name(fields->name, '|') != kNoName) {
      line = std::string(fields->name) + members(*fields, 0, 0);
    }
    if (line.empty() || line.find('\r') != std::string::npos || boundary_name(line) == kMsh) {
      refuse_shape(R"(a segment must look like {"PID": {"1": ...}}, and only the first is MSH)");
    }
    return line;
  }

  /// The parts after number `passed`, each with the separators before it.
  std::string members(data::Node& node, std::size_t depth, std::int64_t passed) {
    std::map<std::int64_t, data::Node*> parts;
    for (data::Node* part = tree_.children(node); part != nullptr; part = part->next) {
      const std::int64_t number = parse_integer(part->name).value_or(0);
      if (number < 1 || number > Selector::kHighestNumber || !parts.emplace(number, part).second) {
        refuse_shape("parts are named by their numbers, each once");
      }
    }
    std::string notation;
    for (auto next = parts.upper_bound(passed); next != parts.end(); ++next) {
      notation.append(static_cast<std::size_t>(next->first - std::exchange(passed, next->first)), kSeparators[depth]);
      notation += depth == 0 ? field(*next->second) : part(*next->second, depth + 1);
    }
    return notation;
  }

  std::string field(data::Node& node) {
    if (!node.is_array()) {
      return part(node, 1);
    }
    std::string notation;
    for (data::Node* repetition = tree_.children(node); repetition != nullptr; repetition = repetition->next) {
      notation.append(repetition == node.first ? "" : "~").append(part(*repetition, 1));
    }
    return notation;
  }

  std::string part(data::Node& node, std::size_t depth) {
    if (const data::Node* text = tree_.member(node, "text")) {
      const data::Node* spelled = tree_.member(node, "hl7");
      const std::string notation = spelled == nullptr ? "" : spelled->scalar();
      // If a step has changed the text since, the text holds.
      const bool holds = notation.find_first_of("|^~&\r") == std::string::npos && unescape(notation) == text->scalar();
      return holds ? notation : notation_of(text->scalar());
    }
    if (node.is_array() || (node.is_object() && depth == kSeparators.size())) {
      refuse_shape("only fields repeat, and a subcomponent has no parts");
    }
    if (node.is_object()) {
      return members(node, depth, 0).erase(0, 1);
    }
    return node.is_null() ? R"("")" : notation_of(node.scalar());
  }

  data::Tree tree_;
};

}  // namespace

void append_json(Fields& message, std::string& out) {
  Segments& segments = message.segments();
  out += fmt::format(R"({{"segments":[{{"MSH":{{"1":{},"2":{})", message.read(kHeader, {1}).json(),
                     message.read(kHeader, {2}).json());
  for (SegmentId id = kHeader; id != kNoSegment; id = segments.next(id)) {
    const std::string notation = message.read(id, {}).text();
    if (segments.name(id) == kNoName) {
      append_json_string(out += ',', notation);
      continue;
    }
    if (id != kHeader) {
      out += fmt::format(R"(,{{"{}":{{)", spell(segments.name(id)));
    }
    if (const std::size_t bar = notation.find('|', id == kHeader ? kDeclaration.size() : 0); bar != std::string::npos) {
      append_members(std::string_view(notation).substr(bar + 1), 0, id == kHeader ? 3 : 1, out);
    }
    out += "}}";
  }
  out += "]}";
}

std::string from_json(std::string_view json) { return Rebuilder(json).run(); }

}  // namespace levity::hl7
