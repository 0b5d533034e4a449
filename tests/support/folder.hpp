#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace levity::test {

/// A scratch folder that is removed with it.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  const std::filesystem::path& path() const { return path_; }

  /// Writes a file and the folders above it, and returns its path.
  std::filesystem::path write(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace levity::test
