#pragma once

#include <string>

#include "service/command.hpp"

namespace levity::cli {

/// One message of a file that was named on the command line.
struct Input {
  /// "FILE:LINE".
  std::string place;
  Received received;
};

Parameter files_parameter();
Parameter charset_parameter();
/// By `--charset`. Throws UsageError.
CharsetRules charsets_from(const Arguments& arguments);

/// Calls `visit` with each message of each FILE. A Fault, of a file or from `visit`, is shown with its place, and the
/// rest goes on. Returns the exit status.
int for_each_input(const Arguments& arguments, const Format& format, FunctionRef<void(const Input&)> visit);

/// Parses a message, and shows what is odd about it.
std::unique_ptr<Document> parse_input(const Input& input, const Format& format, const CharsetRules& charsets);

}  // namespace levity::cli
