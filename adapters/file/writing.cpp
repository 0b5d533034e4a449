#include "adapters/file/writing.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "engine/fault.hpp"
#include "engine/support/clock.hpp"

namespace levity::file {
namespace {

namespace fs = std::filesystem;
using Status = struct stat;

/// How long a lane waits for a locked file before it reports so, and how often it looks.
constexpr Duration kLockPatience{2000};
constexpr Duration kLockInterval{2};

struct Locked {
  File file;
  Status status;
};

/// Locks the file that has this name now: whoever held the lock before may have moved theirs away.
template <typename Open>
Locked lock(const fs::path& path, const std::stop_token& stop, Open open) {
  const auto deadline = std::chrono::steady_clock::now() + kLockPatience;
  do {
    Locked locked{open(), {}};
    if (::flock(locked.file.descriptor(), LOCK_EX | LOCK_NB) < 0) {
      check_call(errno == EWOULDBLOCK ? 0 : -1, "cannot lock");
      continue;
    }
    check_call(::fstat(locked.file.descriptor(), &locked.status), "cannot examine");
    Status named{};
    if (::stat(path.c_str(), &named) == 0 && named.st_dev == locked.status.st_dev &&
        named.st_ino == locked.status.st_ino) {
      return locked;
    }
  } while (std::chrono::steady_clock::now() < deadline && pause_for(kLockInterval, stop));
  throw std::system_error(EWOULDBLOCK, std::generic_category(), "the file is locked");
}

/// Whatever the umask. Some file systems have no permissions to set.
void set_permissions(const File& file, mode_t permissions) {
  if (::fchmod(file.descriptor(), permissions) < 0 && errno != EPERM && errno != ENOTSUP) {
    check_call(-1, "cannot set permissions");
  }
}

File open_draft(const fs::path& path, mode_t permissions) {
  constexpr int kFlags = O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK;
  try {
    return {path, kFlags, permissions};
  } catch (const std::system_error& error) {
    // What a crash left behind may be read-only.
    if (error.code().value() != EACCES ||
        ::fchmodat(AT_FDCWD, path.c_str(), permissions | S_IWUSR, AT_SYMLINK_NOFOLLOW) < 0) {
      throw;
    }
  }
  return {path, kFlags, permissions};
}

File write_draft(const fs::path& path, FunctionRef<void(const File&)> write, mode_t permissions,
                 const std::stop_token& stop) {
  Locked draft = lock(path, stop, [&] { return open_draft(path, permissions); });
  try {
    set_permissions(draft.file, permissions);
    if (draft.status.st_size > 0) {
      draft.file.resize(0);
    }
    write(draft.file);
    draft.file.sync();
  } catch (...) {
    ::unlink(path.c_str());
    throw;
  }
  return std::move(draft.file);
}

File open_to_append(const fs::path& path, mode_t permissions) {
  constexpr int kFlags = O_RDWR | O_APPEND | O_NONBLOCK;
  try {
    return {path, kFlags};
  } catch (const std::system_error& error) {
    if (error.code().value() != ENOENT) {
      throw;
    }
  }
  File created(path, kFlags | O_CREAT, permissions);
  set_permissions(created, permissions);
  return created;
}

File lock_to_append(const fs::path& path, mode_t permissions, const std::stop_token& stop) {
  Locked locked = lock(path, stop, [&] { return open_to_append(path, permissions); });
  if (!S_ISREG(locked.status.st_mode)) {
    throw Fault("the name is taken by something that is not a file", path);
  }
  return std::move(locked.file);
}

}  // namespace

Draft::Draft(fs::path path, std::string_view content, mode_t permissions, const std::stop_token& stop)
    : Draft(std::move(path), [content](const File& file) { file.write(content); }, permissions, stop) {}

Draft::Draft(fs::path path, FunctionRef<void(const File&)> write, mode_t permissions, const std::stop_token& stop)
    : path_(std::move(path)), file_(write_draft(path_, write, permissions, stop)) {}

Draft::~Draft() {
  // Once it has moved, the passing name may be another lane's.
  if (!moved_ && !kept_) {
    ::unlink(path_.c_str());
  }
}

bool Draft::publish(const fs::path& name) {
  int result = ::renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, name.c_str(), RENAME_NOREPLACE);
  moved_ = result == 0;
  if (result < 0 && errno == EINVAL) {
    result = ::link(path_.c_str(), name.c_str());  // NFS lacks the flag.
  }
  check_call(result < 0 && errno == EEXIST ? 0 : result, "cannot rename");
  return result == 0;
}

void Draft::replace(const fs::path& name) {
  check_call(::rename(path_.c_str(), name.c_str()), "cannot rename");
  moved_ = true;
}

bool holds(const fs::path& path, std::string_view content) {
  Status status{};
  if (::stat(path.c_str(), &status) < 0) {
    // A link may lead nowhere. If a consumer has just taken the file, this fails, and the name is tried again.
    check_call(::lstat(path.c_str(), &status), "cannot examine");
  }
  if (!S_ISREG(status.st_mode) || std::cmp_not_equal(status.st_size, content.size()) ||
      (::access(path.c_str(), R_OK) < 0 && errno == EACCES)) {
    return false;
  }
  const File file(path, O_RDONLY | O_NONBLOCK);
  if (file.read() != content) {
    return false;
  }
  file.sync();
  return true;
}

GrowingFile::GrowingFile(const fs::path& path, mode_t permissions, const std::stop_token& stop)
    : file_(lock_to_append(path, permissions, stop)), size_(file_.size()) {
  if (size_ == 0) {
    sync_folder(path.parent_path());  // First, so that a failure here does not write the message twice.
  }
}

}  // namespace levity::file
