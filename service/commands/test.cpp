#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "engine/support/file.hpp"
#include "engine/support/text.hpp"
#include "service/loading.hpp"
#include "service/terminal.hpp"
#include "service/testing/judge.hpp"
#include "service/testing/report.hpp"

namespace levity::cli {
namespace {

/// Gives the lines of places in one file. Place::line would read the file again for each.
class LineIndex {
 public:
  std::size_t line_of(const config::Place& place) {
    if (starts_.empty()) {
      const std::string& text = place.file->text;
      for_each_piece(text, '\n', [&](std::string_view line) { starts_.push_back(line.begin() - text.data()); });
    }
    return std::ranges::upper_bound(starts_, place.offset) - starts_.begin();
  }

 private:
  std::vector<std::size_t> starts_;
};

/// Shows them all, and returns the errors.
Lines show_errors(const config::Diagnostics& diagnostics) {
  Lines errors;
  for (const config::Diagnostic& diagnostic : diagnostics.sorted()) {
    const std::string text = diagnostic.render();
    tell("", text);
    if (diagnostic.severity == config::Diagnostic::Severity::kError) {
      for_each_piece(trim(text), '\n', [&](std::string_view line) { errors.push_back(printable(line)); });
    }
  }
  return errors;
}

FileResult run_file(const config::TestFile& file, const Arguments& arguments, const Registry& registry) {
  config::Diagnostics diagnostics;
  const Suite suite = read_suite(file, load_request(file.path, arguments), registry, diagnostics);
  FileResult result{printable(file.path.string()), {}, show_errors(diagnostics)};
  const std::string wanted = ascii_lower(arguments.one("--filter"));
  LineIndex lines;
  for (const Case& test : suite.cases) {
    if (!result.errors.empty() || ascii_lower(test.name).find(wanted) == std::string::npos) {
      continue;
    }
    Lines failure;
    for (const Problem& problem : judge(test, suite.channel, registry)) {
      add_section(failure, fmt::format("{}:{}: {}", result.file, lines.line_of(problem.place), problem.subject),
                  problem.lines);
    }
    result.tests.push_back({printable(test.name), std::move(failure)});
  }
  return result;
}

void write_report(const std::string& path, const std::string& report) {
  try {
    File(path, O_WRONLY | O_CREAT | O_TRUNC, File::kPrivate | S_IRGRP | S_IROTH).write(report);
  } catch (const std::system_error& error) {
    throw Fault(fmt::format("cannot write {}: {}", path, error.code().message()));
  }
}

int run_tests(const Arguments& arguments, const Registry& registry) {
  const std::string path = arguments.one("CONFIG");
  const std::vector<config::TestFile> files = config::find_tests(path);
  std::vector<FileResult> results;
  Totals totals;
  for (const config::TestFile& file : files) {
    if (FileResult result = run_file(file, arguments, registry); !result.tests.empty() || !result.errors.empty()) {
      print(arguments.has("--json") ? as_json(result) : as_text(result));
      totals.add(result);
      results.push_back(std::move(result));
    }
  }
  if (arguments.has("--junit")) {
    write_report(arguments.one("--junit"), as_junit(results));
  }
  if (files.empty()) {
    throw Fault("there are no tests for " + path, "those of channels/NAME.yaml go in channels/NAME.test.yaml");
  }
  if (results.empty()) {
    throw Fault(fmt::format("no test has {} in its name", quote(arguments.one("--filter"))));
  }
  print(arguments.has("--json") ? "" : totals.text() + '\n');
  return totals.failed + totals.broken == 0 ? kSuccess : kFailure;
}

}  // namespace

Command test_command() {
  return {"test",
          "Run the channels' tests, and send nothing. It fails if any does, or if there is none.",
          {{"CONFIG", "A configuration's folder, one channel's file, or one test file."},
           {"--filter TEXT", "Run only the tests with this in their names, in capitals or not."},
           {"--junit FILE", "Also write the results there, as JUnit XML."},
           {"--json", "One object per test per line."},
           environment_parameter()},
          run_tests};
}

}  // namespace levity::cli
