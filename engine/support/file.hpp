#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace levity {

/// Throws std::system_error with errno when a system call has returned a negative number.
void check_call(std::int64_t result, const char* action);

/// An open file. Every failure is a std::system_error whose text names the action and never the path, because
/// a path may be made of message text.
class File {
 public:
  static constexpr mode_t kPrivate = 0600;

  File(const std::filesystem::path& path, int flags, mode_t mode = kPrivate);
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&&) = delete;
  ~File();

  static File standard_input();

  int descriptor() const { return descriptor_; }
  std::uint64_t size() const;

  /// From the current position to the end.
  std::string read() const;
  /// What one read gives, in `buffer`. It is empty at the end.
  std::string_view read_some(std::string& buffer) const;
  std::string read_at(std::uint64_t offset, std::size_t length) const;
  void write(std::string_view bytes) const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  void resize(std::uint64_t size) const;
  void sync() const;
  /// For a folder.
  void sync_names() const;

 private:
  explicit File(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

std::string read_file(const std::filesystem::path& path);

/// Makes a folder's list of names durable.
void sync_folder(const std::filesystem::path& folder);

/// Creates a folder and its missing parents, durably.
void create_folder(const std::filesystem::path& folder, mode_t mode);

}  // namespace levity
