#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>
#include <string_view>

#include "engine/support/file.hpp"
#include "engine/support/function_ref.hpp"

// Two ways to write durably where other programs and other lanes are at work too. Each takes the file's `flock`, and
// waits for that only briefly. A failure is a std::system_error that does not name the path.
namespace levity::file {

/// A file that is written and synced under a passing name. Unless it is given another, it goes with this object.
class Draft {
 public:
  /// Takes over whatever a crash has left at `path`.
  Draft(std::filesystem::path path, std::string_view content, mode_t permissions, const std::stop_token& stop);
  /// The same for content that `write` gives a piece at a time.
  Draft(std::filesystem::path path, FunctionRef<void(const File&)> write, mode_t permissions,
        const std::stop_token& stop);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  /// Returns false if the name is taken.
  bool publish(const std::filesystem::path& name);
  void replace(const std::filesystem::path& name);
  /// Whether it is to stay under its passing name when this object goes.
  void keep(bool kept) { kept_ = kept; }

 private:
  std::filesystem::path path_;
  File file_;
  bool moved_ = false;
  bool kept_ = false;
};

/// Whether what has this name is a file with these bytes, durably. One that may not be read is not.
bool holds(const std::filesystem::path& path, std::string_view content);

/// A file that is added to. It is created if need be, and locked for as long as this lives.
class GrowingFile {
 public:
  /// Throws Fault if it is not a regular file.
  GrowingFile(const std::filesystem::path& path, mode_t permissions, const std::stop_token& stop);

  /// As it was found.
  std::uint64_t size() const { return size_; }
  std::string read_at(std::uint64_t offset, std::size_t length) const { return file_.read_at(offset, length); }

  void add(std::string_view bytes) const { file_.write(bytes); }
  void sync() const { file_.sync(); }
  /// Leaves it as it was found.
  void take_back() const { file_.resize(size_); }

 private:
  File file_;
  std::uint64_t size_;
};

}  // namespace levity::file
