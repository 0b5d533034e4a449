#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/examples.hpp"

/// Tables of examples for formats. A format is named as after `format:` in YAML.
namespace levity::test {

using Lines = std::vector<std::string>;

/// Each message of a file as JSON, or as "LINE: FAULT", and last the fault of the file if it has one. The file comes
/// `step` bytes at a time.
Lines read_as_json(std::string_view format, std::string_view file, std::size_t step = std::string_view::npos);

/// What steps make of a file's messages, joined by " + ", or else "fault: " and its description.
std::string file_after(std::string_view format, std::string_view steps, std::string_view file);

/// Each list of steps gives that, or where "fault: " starts what is expected, a fault that holds the rest.
void expect_files(std::string_view format, std::string_view file, Examples examples);

}  // namespace levity::test
