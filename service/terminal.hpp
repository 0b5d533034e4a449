#pragma once

#include <string>
#include <string_view>

#include "engine/support/log.hpp"

/// Results go to standard output, and all else to standard error.
namespace levity::cli {

/// These two are for one thread at a time. They throw std::system_error if the results cannot be written.
void print(std::string_view bytes);
void flush_results();

void tell(std::string_view prefix, std::string_view line);

/// On one line, with line ends and other control characters spelled out so that they cannot steer a terminal.
std::string one_line(std::string_view text);
/// A message for a person to read: a segment a line.
std::string as_lines(std::string_view content);

/// A log with times, on standard error. A flood of lines below the level of errors is thinned, and counted.
Log make_log();

}  // namespace levity::cli
