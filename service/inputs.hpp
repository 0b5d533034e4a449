#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/format.hpp"
#include "engine/message.hpp"
#include "service/command.hpp"

namespace levity::cli {

/// One message of a file that was named on the command line.
struct Input {
  const std::string& file;
  const Format& format;
  std::size_t line = 1;
  Received received = {};

  /// "FILE:LINE".
  std::string place() const { return file + ':' + std::to_string(line); }
};

/// Gives the format of a file by its name.
using FormatChoice = std::function<FormatPtr(const std::string& file)>;

Parameter files_parameter();
/// The files, and how to read them. `format_flag` is the option that names their format.
std::vector<Parameter> input_parameters(const std::string& format_flag = "--format");

/// These two throw UsageError.
CharsetRules charsets_from(const Arguments& arguments);
FormatChoice formats_from(const Arguments& arguments, const Registry& registry,
                          const std::string& format_flag = "--format");

/// Visits that only print and tell, and share nothing that changes, can run side by side. Their output keeps its order.
enum class Visits : std::uint8_t { kInTurn, kIndependent };

/// Calls `visit` with each message of each FILE, which is read as it goes. A Fault, of a file or from `visit`, is shown
/// with its place, and the rest goes on. Returns the exit status.
int for_each_input(const Arguments& arguments, const FormatChoice& formats, const CharsetRules& charsets,
                   FunctionRef<void(const Input&)> visit, Visits visits = Visits::kInTurn);

/// Parses a message, and shows what is odd about it.
std::unique_ptr<Document> parse_input(const Input& input, const CharsetRules& charsets);

}  // namespace levity::cli
