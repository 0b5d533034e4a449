#include "parsers/xml/v2xml.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"
#include "parsers/data/tree.hpp"
#include "parsers/hl7/dictionary.hpp"
#include "parsers/hl7/escapes.hpp"
#include "parsers/hl7/json.hpp"

namespace levity::xml {
namespace {

constexpr hl7::Delimiters kStandard;
constexpr std::string_view kNull = R"("")";
/// Holds a line that is not a segment.
constexpr std::string_view kOtherLine = "line";
/// How far inside a segment a part is. A field is at 1.
constexpr int kSubcomponent = 3;

/// Whether HL7 takes all of this, from backslash to backslash, as one escape.
bool is_escape(std::string_view notation) {
  std::string again;
  hl7::append_transcribed(again, notation, kStandard, kStandard);
  return again == notation && std::ranges::count(notation, '\\') == 2 &&
         notation.find_first_of("|^~&") == std::string::npos;
}

int number_in(std::string_view name) {
  constexpr std::int64_t kTooHigh = 1'000'000;
  const std::size_t dot = name.rfind('.');
  return static_cast<int>(std::clamp<std::int64_t>(parse_integer(name.substr(dot + 1)).value_or(0), 0, kTooHigh));
}

class ToXml {
 public:
  ToXml(std::string_view json, Writer& out)
      : tree_(json),
        out_(out),
        segments_(*tree_.member(tree_.root(), "segments")),
        header_(*tree_.children(*tree_.children(segments_))),
        dictionary_(hl7::Dictionary::nearest(text_at(header_, "12", "1"))) {}

  void run() {
    out_.open(root_name());
    out_.attribute("xmlns", "urn:hl7-org:v2xml");
    for (data::Node* node = segments_.first; node != nullptr; node = node->next) {
      if (node->is_object()) {
        segment(*tree_.children(*node));
      } else {
        out_.open(kOtherLine);
        out_.text(node->scalar());
        out_.close();
      }
    }
    out_.close();
  }

 private:
  std::string text_at(data::Node& fields, std::string_view field, std::string_view component) {
    data::Node* node = tree_.member(fields, field);
    if (node != nullptr && (node->is_object() || component != "1")) {
      node = tree_.member(*node, component);
    }
    return node == nullptr || node->is_object() || node->is_array() ? "" : node->scalar();
  }

  std::string root_name() {
    const std::string type = text_at(header_, "9", "1");
    const std::string event = text_at(header_, "9", "2");
    const std::string implied = type == "ACK" || event.empty() ? type : type + '_' + event;
    for (const std::string& name : {text_at(header_, "9", "3"), implied}) {
      if (!name.empty() && is_letter(name.front()) && std::ranges::all_of(name, is_word) && name != "HL7Message") {
        return name;
      }
    }
    return "HL7";
  }

  void segment(data::Node& fields) {
    const std::string name = (is_digit(fields.name.front()) ? "_" : "") + std::string(fields.name);
    const hl7::Definition* definition = dictionary_.segment(fields.name);
    out_.open(name);
    for (data::Node* field = tree_.children(fields); field != nullptr; field = field->next) {
      const std::string field_name = fmt::format("{}.{}", name, field->name);
      const std::string type = field_name == "OBX.5" ? text_at(fields, "2", "1") : type_of(definition, *field);
      if (field->is_array()) {
        for (data::Node* repetition = tree_.children(*field); repetition != nullptr; repetition = repetition->next) {
          part(field_name, type, *repetition, 1);
        }
      } else if (field->text != kNull) {  // In JSON, that is the empty text.
        part(field_name, type, *field, 1);
      }
    }
    out_.close();
  }

  static std::string type_of(const hl7::Definition* whole, const data::Node& part) {
    const hl7::PartDefinition* known = whole == nullptr ? nullptr : whole->part(number_in(part.name));
    return known == nullptr ? "" : std::string(known->type);
  }

  /// Its parts are named after its type if that has parts, and otherwise after itself.
  void part(const std::string& name, const std::string& type, data::Node& node, int depth) {
    const hl7::Definition* definition = dictionary_.type(type);
    const bool composite = definition != nullptr && !definition->parts.empty() && depth <= kSubcomponent;
    out_.open(name);
    if (node.is_object() && tree_.member(node, "text") == nullptr) {
      for (data::Node* inner = tree_.children(node); inner != nullptr; inner = inner->next) {
        if (inner->text != kNull) {
          part(fmt::format("{}.{}", composite ? type : name, inner->name), type_of(definition, *inner), *inner,
               depth + 1);
        }
      }
    } else if (composite && node.text != kNull) {
      part(type + ".1", std::string(definition->parts.front().type), node, depth + 1);
    } else {
      leaf(node);
    }
    out_.close();
  }

  void leaf(data::Node& node) {
    std::string notation;
    if (node.is_null()) {
      notation = kNull;
    } else if (node.is_object()) {
      notation = tree_.member(node, "hl7")->scalar();
    } else if (const std::string text = node.scalar(); text == kNull) {
      notation = R"(\X2222\)";
    } else {
      hl7::append_escaped(notation, text, kStandard);
    }
    for (std::string_view rest = notation; !rest.empty();) {
      const std::size_t start = std::min(rest.find('\\'), rest.size());
      text(rest.substr(0, start));
      rest.remove_prefix(start);
      rest.remove_prefix(rest.empty() ? 0 : escape_at(rest));
    }
  }

  /// Writes what starts with a backslash, and returns how much it took.
  std::size_t escape_at(std::string_view notation) {
    const std::string_view escape = notation.substr(0, notation.find('\\', 1) + 1);
    if (!is_escape(escape)) {
      out_.text("\\");
      return 1;
    }
    if (const std::string meant = hl7::unescape(escape); escape.size() == 3 && meant != escape) {
      out_.text(meant);
    } else {
      write_escape(escape.substr(1, escape.size() - 2));
    }
    return escape.size();
  }

  /// What XML cannot hold becomes a hexadecimal escape.
  void text(std::string_view rest) {
    for (std::size_t at = find_forbidden(rest); at != std::string_view::npos; at = find_forbidden(rest)) {
      const std::size_t length = is_ascii(rest.substr(at, 1)) ? 1 : 3;
      out_.text(rest.substr(0, at));
      write_escape('X' + ascii_upper(to_hex(rest.substr(at, length))));
      rest.remove_prefix(at + length);
    }
    out_.text(rest);
  }

  void write_escape(std::string_view body) {
    out_.open("escape");
    out_.attribute("V", body);
    out_.close();
  }

  data::Tree tree_;
  Writer& out_;
  data::Node& segments_;
  data::Node& header_;
  const hl7::Dictionary& dictionary_;
};

class FromXml {
 public:
  explicit FromXml(const Node& root) : from_mirth_(root.local_name() == "HL7Message") { group(root); }

  std::string json() const {
    if (!segments_.starts_with(R"({"MSH":)")) {
      throw Fault("this is not HL7 in XML: its first segment is not MSH", kOtherWays);
    }
    return R"({"segments":[)" + segments_ + "]}";
  }

 private:
  static constexpr const char* kOtherWays = "to map other XML to HL7, use the step `build` or `xslt`";

  [[noreturn]] static void refuse(const Node& element, std::string_view cause) {
    throw Fault(fmt::format("this is not HL7 in XML: {}", cause),
                fmt::format("in {}; {}", quote(element.name), kOtherWays));
  }

  /// The elements of one that may have no text of its own.
  static Nodes parts_of(const Node& element) {
    for (const Node* child = element.first; child != nullptr; child = child->next) {
      if (child->is_text() && !is_blank(child->value())) {
        refuse(element, "text stands where segments, fields or components belong");
      }
    }
    return element.elements();
  }

  void group(const Node& element) {
    for (const Node* child : parts_of(element)) {
      const std::string_view name = child->local_name().substr(child->local_name().starts_with('_') ? 1 : 0);
      if (name != kOtherLine && name.size() != 3) {
        group(*child);
        continue;
      }
      segments_ += segments_.empty() ? "" : ",";
      segments_ += name == kOtherLine ? json_string(child->value())
                                      : fmt::format("{{{}:{}}}", json_string(name), members(*child, 0));
    }
  }

  std::string members(const Node& element, int depth) const {
    std::map<int, std::vector<std::string>> numbered;
    for (const Node* child : parts_of(element)) {
      const std::string_view name = child->local_name();
      const bool declares = depth == 0 && (name == "MSH.1" || name == "MSH.2");
      std::vector<std::string>& repetitions = numbered[number_in(name)];
      repetitions.push_back(declares ? json_string(child->value()) : part(*child, depth + 1));
      if (number_in(name) == 0 || (depth == 0 && name.substr(0, name.rfind('.')) != element.local_name())) {
        refuse(*child, "parts are named like PID.5 and XPN.1");
      }
      if (repetitions.size() > 1 && (depth > 0 || declares)) {
        refuse(*child, "a part that cannot repeat does");
      }
    }
    if (depth >= kSubcomponent && numbered.size() == 1 && numbered.contains(1)) {
      return numbered[1].front();  // A subcomponent's type may have parts, of which HL7 can hold only the first.
    }
    std::vector<std::string> written;
    written.reserve(numbered.size());
    for (const auto& [number, repetitions] : numbered) {
      const std::string joined = fmt::format("{}", fmt::join(repetitions, ","));
      written.push_back(fmt::format(R"("{}":{})", number, repetitions.size() > 1 ? '[' + joined + ']' : joined));
    }
    return fmt::format("{{{}}}", fmt::join(written, ","));
  }

  std::string part(const Node& element, int depth) const {
    if (!std::ranges::all_of(element.elements(), [](const Node* child) { return child->local_name() == "escape"; })) {
      return members(element, depth);
    }
    std::string notation;
    std::string text;
    for (const Node* child = element.first; child != nullptr; child = child->next) {
      if (child->is_element()) {
        append_text(notation, std::exchange(text, {}));
        notation += escape_of(*child);
      } else if (child->is_text()) {
        text += child->value();
      }
    }
    append_text(notation, text);
    return notation == kNull ? "null" : to_json({{"text", hl7::unescape(notation)}, {"hl7", notation}});
  }

  static std::string escape_of(const Node& element) {
    const Node* body = element.attribute("V");
    std::string escape = fmt::format("\\{}\\", body == nullptr ? "" : body->value());
    if (!is_escape(escape) || element.first != nullptr) {
      refuse(element, "an escape is empty, and its attribute V is such as .br, H or X0D");
    }
    return escape;
  }

  /// Mirth leaves HL7's escapes in its text as they are.
  void append_text(std::string& notation, std::string_view text) const {
    for (std::size_t at = text.find('\\'); from_mirth_ && at != std::string_view::npos; at = text.find('\\')) {
      hl7::append_escaped(notation, text.substr(0, at), kStandard);
      notation += '\\';
      text.remove_prefix(at + 1);
    }
    hl7::append_escaped(notation, text, kStandard);
  }

  bool from_mirth_;
  std::string segments_;
};

}  // namespace

void write_v2xml(std::string_view hl7_json, Writer& out) { ToXml(hl7_json, out).run(); }

std::string read_v2xml(const Node& root) { return hl7::from_json(FromXml(root).json()); }

}  // namespace levity::xml
