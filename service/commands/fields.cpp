#include <fmt/format.h>

#include <utility>

#include "service/inputs.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

int fields(const Arguments& arguments, const Registry& registry) {
  const CharsetRules charsets = charsets_from(arguments);
  const bool json = arguments.has("--json");
  bool first = true;
  return for_each_input(arguments, formats_from(arguments, registry), charsets, [&](const Input& input) {
    const std::string null = input.format.name() == "hl7" ? R"("")" : "null";
    std::string out;
    std::vector<std::string> undecodable;
    parse_input(input, charsets)->leaves([&](const std::string& path, const Value& value) {
      if (value.is<Value::Binary>()) {
        undecodable.push_back(path);
      } else if (json) {
        append_json_string(out += out.empty() ? "" : ",", path);
        value.append_json(out += ':');
      } else {
        fmt::format_to(std::back_inserter(out), "{:<21} {}\n", one_line(path),
                       value.is<Value::Null>() ? null : one_line(value.text()));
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
  return {"fields", "List each message's non-empty leaves, with their paths.",
          input_parameters() + std::vector<Parameter>{{"--json", "One object per message per line."}}, fields};
}

}  // namespace levity::cli
