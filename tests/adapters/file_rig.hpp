#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tests/support/project.hpp"

namespace levity::test {

/// By path below out/.
using Files = std::map<std::string, std::string>;

/// From ISO 8601 with an offset.
Time instant(std::string_view text);

/// A file destination in America/New_York, with no engine: the test is its lane and its clock.
class FileRig {
 public:
  /// `options` are the destination's, as in `path: out/a, exists: append`.
  FileRig(std::string format, const std::string& options);

  /// Opens the destination anew, as after a crash, perhaps with other options.
  void restart(const std::string& options = "");
  /// Offers the messages together until each has a report, and returns the codes of those that are not delivered.
  std::vector<std::string> send(const std::vector<std::string>& contents);
  /// The last `count` messages come again, as when the store has not recorded their delivery.
  void rewind(std::size_t count) { sent_ -= count; }
  /// Sets the clock, and wakes the destination if it asks for that.
  void set_clock(std::string_view time);
  void wake();

  Files files() const;
  /// The content of the only file.
  std::string file() const;
  /// Does what a consumer does.
  Files take_files() const;

  Project project;
  Report last_report;
  std::string log;
  /// How many messages had been reported when the destination last asked for a commit.
  std::size_t committed = 0;

 private:
  std::string format_;
  Configuration configuration_;
  Time now_ = instant("2027-01-02T12:00:00-05:00");
  std::size_t sent_ = 0;
  std::unique_ptr<Destination> destination_;
};

}  // namespace levity::test
