#include "engine/store/data_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>

#include "engine/fault.hpp"
#include "engine/store/schema.hpp"
#include "engine/support/bytes.hpp"

namespace levity::sqlite {
namespace {

constexpr mode_t kPrivateFolder = 0700;
constexpr mode_t kParentFolder = 0755;

File lock_folder(const std::filesystem::path& path) {
  create_folder(path, kParentFolder);
  File folder(path, O_RDONLY | O_DIRECTORY);
  const int locked = ::flock(folder.descriptor(), LOCK_EX | LOCK_NB);
  if (locked < 0 && errno == EWOULDBLOCK) {
    throw Fault("another Levity process is using it");
  }
  check_call(locked, "cannot lock");
  struct stat status{};
  check_call(::fstat(folder.descriptor(), &status), "cannot examine");
  if ((status.st_mode & S_ISVTX) != 0) {
    throw Fault("it is shared by all users; give a folder of its own");
  }
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    check_call(::fchmod(folder.descriptor(), kPrivateFolder), "cannot make it private");
  }
  return folder;
}

}  // namespace

DataFolder::DataFolder(std::filesystem::path path, std::optional<std::size_t> reserve)
    : path_(std::move(path)), lock_(lock_folder(path_)), reserve_(reserve) {
  create_folder(lanes(), kPrivateFolder);
  // SQLite gives its other files the permissions of this one.
  const File database(path_ / kDatabaseFile, O_RDWR | O_CREAT);
}

bool DataFolder::has_room_for(std::size_t bytes) const {
  constexpr std::size_t kUsualReserve = 256 * kMiB;
  struct statvfs disk{};
  if (::fstatvfs(lock_.descriptor(), &disk) < 0 || disk.f_blocks == 0) {
    return true;  // Writing will tell.
  }
  return disk.f_bavail * disk.f_frsize >=
         bytes + reserve_.value_or(std::min(kUsualReserve, disk.f_blocks * disk.f_frsize / 20));
}

}  // namespace levity::sqlite
