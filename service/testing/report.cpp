#include "service/testing/report.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "engine/support/json.hpp"

namespace levity::cli {
namespace {

std::string joined(const Lines& lines) { return fmt::format("{}", fmt::join(lines, "\n")); }

std::string xml_text(std::string text) {
  for (const auto& [mark, entity] : {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}) {
    boost::replace_all(text, mark, entity);
  }
  return text;
}

std::string junit_counts(const Totals& totals) {
  return fmt::format(R"(tests="{}" failures="{}" errors="{}")", totals.passed + totals.failed + totals.broken,
                     totals.failed, totals.broken);
}

/// `element` holds the lines, if there are any.
std::string junit_case(const std::string& file, const std::string& name, std::string_view element, const Lines& lines) {
  const std::string start =
      fmt::format(R"(    <testcase classname="{0}" file="{0}" name="{1}")", xml_text(file), xml_text(name));
  if (lines.empty()) {
    return start + "/>\n";
  }
  return fmt::format("{0}>\n      <{1} message=\"{2}\">{3}</{1}>\n    </testcase>\n", start, element,
                     xml_text(lines.front()), xml_text(joined(lines)));
}

std::string json_line(const std::string& file, const std::string& name, const std::string& status, const Lines& lines) {
  return to_json({{"file", file}, {"name", name}, {"status", status}, {"detail", joined(lines)}}) + '\n';
}

}  // namespace

void Totals::add(const FileResult& result) {
  broken += result.errors.empty() ? 0 : 1;
  for (const TestResult& test : result.tests) {
    ++(test.failure.empty() ? passed : failed);
  }
}

std::string Totals::text() const {
  return fmt::format("{} passed, {} failed{}", passed, failed,
                     broken == 0 ? "" : fmt::format(", {} with errors", counted(broken, "file")));
}

std::string as_text(const FileResult& result) {
  std::string text = result.file + (result.errors.empty() ? "\n" : "\n  ERROR no test was run\n");
  for (const TestResult& test : result.tests) {
    text += fmt::format("  {}  {}\n", test.failure.empty() ? "ok  " : "FAIL", test.name);
    for (const std::string& line : test.failure) {
      text += "        " + line + '\n';
    }
  }
  return text;
}

std::string as_json(const FileResult& result) {
  std::string json = result.errors.empty() ? "" : json_line(result.file, "", "error", result.errors);
  for (const TestResult& test : result.tests) {
    json += json_line(result.file, test.name, test.failure.empty() ? "passed" : "failed", test.failure);
  }
  return json;
}

std::string as_junit(const std::vector<FileResult>& results) {
  Totals all;
  std::string suites;
  for (const FileResult& result : results) {
    Totals own;
    own.add(result);
    all.add(result);
    suites += fmt::format("  <testsuite name=\"{}\" {}>\n", xml_text(result.file), junit_counts(own));
    suites += result.errors.empty() ? "" : junit_case(result.file, "the file loads", "error", result.errors);
    for (const TestResult& test : result.tests) {
      suites += junit_case(result.file, test.name, "failure", test.failure);
    }
    suites += "  </testsuite>\n";
  }
  return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n{}</testsuites>\n",
                     junit_counts(all), suites);
}

}  // namespace levity::cli
