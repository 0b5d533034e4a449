#include <fmt/format.h>

#include <utility>

#include "parsers/hl7/names.hpp"
#include "service/inputs.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

/// Leaves for a person to read, with HL7's names for them and a title over each segment.
class Listing {
 public:
  explicit Listing(Document& document) : names_(document), null_(document.format() == "hl7" ? R"("")" : "null") {}

  void add(std::string& out, const std::string& path, const Value& value) {
    const std::string segment = path.substr(0, path.find('-'));
    if (const std::string_view title = names_.segment(path);
        std::exchange(segment_, segment) != segment && !title.empty()) {
      out += fmt::format("# {}: {}\n", path.substr(0, 3), title);
    }
    const std::string text = value.is<Value::Null>() ? null_ : one_line(value.text());
    const std::string name = names_.leaf(path, value);
    out += fmt::format("{:<21} {}\n", one_line(path), name.empty() ? text : fmt::format("{:<24}  # {}", text, name));
  }

 private:
  hl7::PartNames names_;
  std::string null_;
  std::string segment_;
};

int fields(const Arguments& arguments, const Registry& registry) {
  const CharsetRules charsets = charsets_from(arguments);
  const bool json = arguments.has("--json");
  bool first = true;
  return for_each_input(arguments, formats_from(arguments, registry), charsets, [&](const Input& input) {
    const auto document = parse_input(input, charsets);
    Listing listing(*document);
    std::string out;
    std::vector<std::string> undecodable;
    document->leaves([&](const std::string& path, const Value& value) {
      if (value.is<Value::Binary>()) {
        undecodable.push_back(path);
      } else if (json) {
        append_json_string(out += out.empty() ? "" : ",", path);
        value.append_json(out += ':');
      } else {
        listing.add(out, path, value);
      }
    });
    print(json ? '{' + out + "}\n" : (std::exchange(first, false) ? "" : "\n") + out);
    if (!undecodable.empty()) {
      throw Fault(fmt::format(
          "{} cannot be decoded{}; name the sender's character set with --charset, or in a channel with `charset:`",
          undecodable.front(), undecodable.size() > 1 ? fmt::format(", nor can {} more", undecodable.size() - 1) : ""));
    }
  });
}

}  // namespace

Command fields_command() {
  return {"fields", "List each message's non-empty leaves, with their paths and HL7's names.",
          input_parameters() + std::vector<Parameter>{{"--json", "One object per message per line."}}, fields};
}

}  // namespace levity::cli
