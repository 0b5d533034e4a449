#include "service/inputs.hpp"

#include <fmt/format.h>

#include "engine/support/file.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

std::string read_named(const std::string& name) {
  try {
    return apply_byte_order_mark(name == "-" ? File::standard_input().read() : read_file(name));
  } catch (const std::system_error& error) {
    throw Fault(error.what());
  }
}

}  // namespace

Parameter files_parameter() { return {"FILE...", "Files of one or more messages. `-` is standard input."}; }
Parameter charset_parameter() { return {"--charset NAME", "The messages' character set, whatever they declare."}; }

CharsetRules charsets_from(const Arguments& arguments) {
  try {
    return {arguments.has("--charset") ? std::optional(Charset::named(arguments.one("--charset"))) : std::nullopt, {}};
  } catch (const Fault& fault) {
    throw UsageError(fault.describe());
  }
}

int for_each_input(const Arguments& arguments, const Format& format, FunctionRef<void(const Input&)> visit) {
  int status = kSuccess;
  const auto guarded = [&](const std::string& place, FunctionRef<void()> work) {
    try {
      work();
    } catch (const Fault& fault) {
      tell(place + ": error: ", fault.describe());
      status = kFailure;
    }
  };
  MessageId id = 0;
  for (const std::string& name : arguments.all("FILE")) {
    guarded(name, [&] {
      const std::string content = read_named(name);
      const auto warnings = format.split(content, [&](Record record) {
        record.meta.emplace_back("file", std::filesystem::path(name).filename());
        const Input input{fmt::format("{}:{}", name, record.line),
                          {++id, system_time(), std::move(record.meta), share(std::string(record.content))}};
        guarded(input.place, [&] { visit(input); });
      });
      for (const std::string& warning : warnings) {
        tell(name + ": warning: ", warning);
      }
    });
  }
  return status;
}

std::unique_ptr<Document> parse_input(const Input& input, const Format& format, const CharsetRules& charsets) {
  auto document = format.parse(input.received.content, charsets);
  for (const std::string& warning : document->warnings()) {
    tell(input.place + ": warning: ", warning);
  }
  return document;
}

}  // namespace levity::cli
