#pragma once

#include <string>
#include <vector>

#include "service/testing/wording.hpp"

/// The results of tests, for people and for programs. All texts that come in are printable.
namespace levity::cli {

struct TestResult {
  std::string name;
  /// Empty if it passed.
  Lines failure;
};

struct FileResult {
  std::string file;
  std::vector<TestResult> tests = {};
  /// Why no test could be run, if the file or its channel has errors.
  Lines errors = {};
};

struct Totals {
  std::size_t passed = 0;
  std::size_t failed = 0;
  /// Files with errors.
  std::size_t broken = 0;

  void add(const FileResult& result);
  std::string text() const;
};

std::string as_text(const FileResult& result);
/// One object per test per line.
std::string as_json(const FileResult& result);
std::string as_junit(const std::vector<FileResult>& results);

}  // namespace levity::cli
