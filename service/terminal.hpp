#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/support/function_ref.hpp"
#include "engine/support/log.hpp"

/// Results go to standard output, and all else to standard error.
namespace levity::cli {

/// These two are for one thread at a time. They throw std::system_error if the results cannot be written.
void print(std::string_view bytes);
void flush_results();

void tell(std::string_view prefix, std::string_view line);

/// What some work prints and tells, held back to be shown later.
class Transcript {
 public:
  explicit Transcript(FunctionRef<void()> work);
  void show() const;

 private:
  friend void print(std::string_view bytes);
  friend void tell(std::string_view prefix, std::string_view line);

  struct Passage {
    std::string printed;
    std::optional<std::string> told;
  };
  std::vector<Passage> passages_{1};
};

/// On one line, with line ends and other control characters spelled out so that they cannot steer a terminal.
std::string one_line(std::string_view text);
/// A message for a person to read: a segment a line.
std::string as_lines(std::string_view content);

/// A log with times, on standard error. A flood of lines below the level of errors is thinned, and counted.
Log make_log();

}  // namespace levity::cli
