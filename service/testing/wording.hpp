#pragma once

#include <string>
#include <string_view>
#include <vector>

/// How a test's problems are put into words.
namespace levity::cli {

using Lines = std::vector<std::string>;

/// "1 test", "2 tests".
std::string counted(std::size_t count, std::string_view noun);

/// On one line, and fit for a terminal, XML and JSON: control characters, no-break spaces and bytes that are not
/// UTF-8 are spelled out.
std::string printable(std::string_view text);

/// One text above the other. Long ones are cut to where they first differ, and that place is marked.
Lines contrast(std::string_view expected, std::string_view actual);

/// Adds `title`, and indented under it `body`.
void add_section(Lines& lines, std::string title, const Lines& body);

}  // namespace levity::cli
