#include <fmt/format.h>

#include "service/loading.hpp"
#include "service/terminal.hpp"

namespace levity::cli {
namespace {

int check(const Arguments& arguments, const Registry& registry) {
  const std::string path = arguments.one("CONFIG");
  if (!arguments.has("--json")) {
    const std::size_t channels = load_configuration(path, arguments, registry).channels.size();
    print(fmt::format("{}: {} channel{}, no errors\n", path, channels, channels == 1 ? "" : "s"));
    return kSuccess;
  }
  config::Diagnostics diagnostics;
  load_quietly(path, arguments, registry, diagnostics);
  for (const config::Diagnostic& each : diagnostics.sorted()) {
    print(fmt::format(R"({{"file":{},"line":{},"column":{},"severity":"{}","cause":{},"fix":{}}})"
                      "\n",
                      json_string(each.place.file->path), each.place.line(), each.place.column(),
                      each.severity == config::Diagnostic::Severity::kError ? "error" : "warning",
                      json_string(each.cause), json_string(each.fix)));
  }
  return diagnostics.errors() == 0 ? kSuccess : kFailure;
}

}  // namespace

Command check_command() {
  return {"check",
          "Report every fault in a configuration, with its place and a likely fix.",
          {{"CONFIG", "A configuration's folder, or one channel's file."},
           environment_parameter(),
           {"--json", "One object per fault per line."}},
          check};
}

}  // namespace levity::cli
