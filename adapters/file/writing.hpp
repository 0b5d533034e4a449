#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>
#include <string_view>

#include "engine/support/file.hpp"

// Two ways to write durably where other programs and other lanes are at work too. Each takes the file's `flock`, and
// waits for that only briefly. A failure is a std::system_error that does not name the path.
namespace levity::file {

/// A file that is written and synced under a passing name. Unless it is given another, it goes with this object.
class Draft {
 public:
  /// Takes over whatever a crash has left at `path`.
  Draft(std::filesystem::path path, std::string_view content, mode_t permissions, const std::stop_token& stop);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  /// Returns false if the name is taken.
  bool publish(const std::filesystem::path& name);
  void replace(const std::filesystem::path& name);

 private:
  std::filesystem::path path_;
  File file_;
  bool moved_ = false;
};

/// Whether what has this name is a file with these bytes, durably. One that may not be read is not.
bool holds(const std::filesystem::path& path, std::string_view content);

/// Adds `content` and `separator` to a file, or leaves it as it was. Throws Fault if it is not a regular file.
void append(const std::filesystem::path& path, const std::string& content, const std::string& separator,
            mode_t permissions, const std::stop_token& stop);

}  // namespace levity::file
