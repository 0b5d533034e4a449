#include <fmt/format.h>

#include "service/loading.hpp"
#include "service/terminal.hpp"
#include "service/testing/suite.hpp"
#include "service/testing/wording.hpp"

namespace levity::cli {
namespace {

/// Returns how many channels and tests there are, in words.
std::string load_all(const config::LoadRequest& request, const Registry& registry, config::Diagnostics& diagnostics) {
  const bool only_tests = config::is_test_file(request.path);
  const std::size_t channels = only_tests ? 1 : config::load(request, registry, diagnostics).channels.size();
  std::size_t tests = 0;
  for (const config::TestFile& file : config::find_tests(request.path)) {
    tests += read_suite(file, request, registry, diagnostics).cases.size();
  }
  return counted(channels, "channel") + (tests == 0 ? "" : ", " + counted(tests, "test"));
}

int check(const Arguments& arguments, const Registry& registry) {
  const std::string path = arguments.one("CONFIG");
  config::Diagnostics diagnostics;
  const std::string contents = load_all(load_request(path, arguments), registry, diagnostics);
  if (!arguments.has("--json")) {
    show_diagnostics(diagnostics);
    print(fmt::format("{}: {}, no errors\n", path, contents));
    return kSuccess;
  }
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
          "Report every fault in a configuration and its tests, with its place and a likely fix.",
          {{"CONFIG", "A configuration's folder, one channel's file, or one test file."},
           environment_parameter(),
           {"--json", "One object per fault per line."}},
          check};
}

}  // namespace levity::cli
