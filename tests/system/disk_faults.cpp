// Preloaded into the engine to make its disk misbehave. LEVITY_DISK_FAULTS names a folder, in which
//   write  is a link to the file whose writes fail for lack of space,
//   sync   is a link to the file whose syncs fail, and
//   full   says, by being there, that the disk has no free blocks.

#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>

namespace {

bool find_fault(const char* name, struct stat& found) {
  const char* folder = ::secure_getenv("LEVITY_DISK_FAULTS");
  std::array<char, PATH_MAX> path{};
  return folder != nullptr && std::snprintf(path.data(), path.size(), "%s/%s", folder, name) > 0 &&
         ::stat(path.data(), &found) == 0;
}

bool fails(const char* name, int descriptor, int error) {
  struct stat target{};
  struct stat file{};
  if (!find_fault(name, target) || ::fstat(descriptor, &file) != 0 || file.st_dev != target.st_dev ||
      file.st_ino != target.st_ino) {
    return false;
  }
  errno = error;
  return true;
}

}  // namespace

extern "C" {

ssize_t pwrite(int fd, const void* buf, size_t n, off_t offset) {
  return fails("write", fd, ENOSPC) ? -1 : ::syscall(SYS_pwrite64, fd, buf, n, offset);
}

ssize_t pwrite64(int fd, const void* buf, size_t n, off64_t offset) {
  return fails("write", fd, ENOSPC) ? -1 : ::syscall(SYS_pwrite64, fd, buf, n, offset);
}

int fsync(int fd) { return fails("sync", fd, EIO) ? -1 : static_cast<int>(::syscall(SYS_fsync, fd)); }

int fdatasync(int fildes) {
  return fails("sync", fildes, EIO) ? -1 : static_cast<int>(::syscall(SYS_fdatasync, fildes));
}

int fstatvfs(int fildes, struct statvfs* buf) noexcept {
  const int result = reinterpret_cast<decltype(&fstatvfs)>(::dlsym(RTLD_NEXT, "fstatvfs"))(fildes, buf);
  if (struct stat found{}; find_fault("full", found)) {
    buf->f_bavail = 0;
  }
  return result;
}
}
