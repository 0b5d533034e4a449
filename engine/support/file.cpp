#include "engine/support/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "engine/support/bytes.hpp"

namespace levity {
namespace {

/// Repeats `transfer(bytes done)` until `length` bytes have moved or it moves none. Returns how many did.
template <typename Transfer>
std::size_t transfer_all(std::size_t length, const char* action, Transfer transfer) {
  std::size_t done = 0;
  while (done < length) {
    const ssize_t moved = TEMP_FAILURE_RETRY(transfer(done));
    check_call(moved, action);
    if (moved == 0) {
      break;
    }
    done += static_cast<std::size_t>(moved);
  }
  return done;
}

void require_written(std::size_t written, std::size_t wanted) {
  if (written < wanted) {
    throw std::system_error(EIO, std::generic_category(), "cannot write");
  }
}

}  // namespace

void check_call(std::int64_t result, const char* action) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category(), action);
  }
}

File::File(const std::filesystem::path& path, int flags, mode_t mode)
    : descriptor_(::open(path.c_str(), flags | O_CLOEXEC, mode)) {
  if (descriptor_ < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot open");
  }
}

File File::standard_input() { return File(::dup(STDIN_FILENO)); }

File::~File() {
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
}

std::uint64_t File::size() const {
  struct stat status{};
  check_call(::fstat(descriptor_, &status), "cannot examine");
  return static_cast<std::uint64_t>(status.st_size);
}

std::string File::read() const {
  std::string content;
  // A pipe has no size, so reading goes on until a request comes back short.
  for (std::size_t wanted = size() + 1;; wanted = 64 * kKiB) {
    const std::size_t had = content.size();
    content.resize(had + wanted);
    const std::size_t got = transfer_all(wanted, "cannot read", [&](std::size_t done) {
      return ::read(descriptor_, &content[had + done], wanted - done);
    });
    if (got < wanted) {
      content.resize(had + got);
      return content;
    }
  }
}

std::string_view File::read_some(std::string& buffer) const {
  const ssize_t count = TEMP_FAILURE_RETRY(::read(descriptor_, buffer.data(), buffer.size()));
  check_call(count, "cannot read");
  return {buffer.data(), static_cast<std::size_t>(count)};
}

std::string File::read_at(std::uint64_t offset, std::size_t length) const {
  std::string content(length, '\0');
  content.resize(transfer_all(length, "cannot read", [&](std::size_t done) {
    return ::pread(descriptor_, &content[done], length - done, static_cast<off_t>(offset + done));
  }));
  return content;
}

void File::write(std::string_view bytes) const {
  const auto some = [&](std::size_t done) { return ::write(descriptor_, &bytes[done], bytes.size() - done); };
  require_written(transfer_all(bytes.size(), "cannot write", some), bytes.size());
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  const auto some = [&](std::size_t done) {
    return ::pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
  };
  require_written(transfer_all(bytes.size(), "cannot write", some), bytes.size());
}

void File::resize(std::uint64_t size) const {
  check_call(::ftruncate(descriptor_, static_cast<off_t>(size)), "cannot resize");
}

void File::sync() const { check_call(::fdatasync(descriptor_), "cannot sync"); }

void File::sync_names() const { check_call(::fsync(descriptor_), "cannot sync the folder"); }

std::string read_file(const std::filesystem::path& path) { return File(path, O_RDONLY).read(); }

void sync_folder(const std::filesystem::path& folder) { File(folder, O_RDONLY | O_DIRECTORY).sync_names(); }

void create_folder(const std::filesystem::path& folder, mode_t mode) {
  const std::filesystem::path whole = std::filesystem::absolute(folder);
  if (::access(whole.c_str(), F_OK) == 0) {
    return;
  }
  create_folder(whole.parent_path(), mode);
  if (::mkdir(whole.c_str(), mode) < 0 && errno != EEXIST) {
    check_call(-1, "cannot create the folder");
  }
  sync_folder(whole.parent_path());
}

}  // namespace levity
