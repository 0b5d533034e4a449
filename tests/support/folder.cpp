#include "tests/support/folder.hpp"

#include <fcntl.h>

#include "engine/support/file.hpp"
#include "engine/support/hash.hpp"

namespace levity::test {

Folder::Folder() : path_(std::filesystem::temp_directory_path() / ("levity-test-" + std::to_string(random_number()))) {
  std::filesystem::create_directory(path_);
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path Folder::write(const std::string& name, std::string_view content) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  File(file, O_WRONLY | O_CREAT | O_TRUNC).write(content);
  return file;
}

}  // namespace levity::test
