#include "adapters/file/source/listing.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <system_error>
#include <utility>

#include "engine/support/file.hpp"

namespace levity::file {
namespace {

using Status = struct stat;
using Directory = std::unique_ptr<DIR, int (*)(DIR*)>;

constexpr int kDeepest = 32;

/// Wraps around for times that no clock has shown.
std::int64_t nanoseconds_of(const statx_timestamp& time) {
  constexpr std::uint64_t kInSecond = 1'000'000'000;
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * kInSecond + time.tv_nsec);
}

Directory open_directory(int parent, const char* name, int flags, const char* action) {
  const int descriptor = ::openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
  check_call(descriptor, action);
  Directory directory(::fdopendir(descriptor), ::closedir);
  if (!directory) {
    const int error = errno;
    ::close(descriptor);
    throw std::system_error(error, std::generic_category(), action);
  }
  return directory;
}

const dirent* next_entry(const Directory& directory) {
  errno = 0;
  const dirent* entry = ::readdir(directory.get());  // NOLINT(concurrency-mt-unsafe): the stream is this thread's own.
  check_call(entry == nullptr && errno != 0 ? -1 : 0, "cannot list the folder");
  return entry;
}

/// Some file systems leave the type out of a folder's entries.
unsigned type_of(int folder, const dirent& entry) {
  Status status{};
  if (entry.d_type == DT_UNKNOWN && ::fstatat(folder, entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
    return IFTODT(status.st_mode);
  }
  return entry.d_type;
}

/// Merely to open and close a store's database would drop the locks that this process has on it.
bool is_data_folder(int folder) {
  return std::ranges::all_of(std::array{"store.db", "journal-a"},
                             [&](const char* name) { return ::faccessat(folder, name, F_OK, 0) == 0; });
}

class Walk {
 public:
  Walk(const SourceSettings& settings, FunctionRef<bool(const std::string&)> wanted, const std::stop_token& stop)
      : settings_(settings), wanted_(wanted), stop_(stop) {}

  Listing run() {
    visit(open_directory(AT_FDCWD, settings_.folder.c_str(), 0, "cannot open the folder"), "", 0);
    return std::move(listing_);
  }

 private:
  void visit(const Directory& directory, const std::string& prefix, int depth) {
    const int folder = ::dirfd(directory.get());
    if (is_data_folder(folder)) {
      omit("an engine's data folder is passed over; give the files a folder of their own");
      return;
    }
    for (const dirent* entry = next_entry(directory); entry != nullptr && !stop_.stop_requested();
         entry = next_entry(directory)) {
      const std::string name = entry->d_name;
      const unsigned type = type_of(folder, *entry);
      if (type == DT_DIR && settings_.recursive && !name.starts_with('.')) {
        descend(folder, name, prefix + name + '/', depth + 1);
      } else if (type != DT_DIR && wanted_(name)) {
        add(folder, name, prefix, type);
      }
    }
  }

  void add(int folder, const std::string& name, const std::string& prefix, unsigned type) {
    if (const auto stamp = stamp_of(folder, name.c_str())) {
      listing_.files.push_back({prefix + name, *stamp});
    } else if (type != DT_REG && type != DT_UNKNOWN) {
      omit("a link, pipe or device is passed over; only regular files are read");
    }
  }

  void descend(int parent, const std::string& name, const std::string& prefix, int depth) {
    if (depth > kDeepest) {
      omit("folders more than 32 deep are passed over");
      return;
    }
    try {
      const Directory directory = open_directory(parent, name.c_str(), O_NOFOLLOW, "cannot open it");
      if (!holds_finished_files(directory)) {
        visit(directory, prefix, depth);
      }
    } catch (const std::system_error& error) {
      if (error.code().value() != ENOENT) {
        omit(std::string("a subfolder is passed over: ") + error.what());
      }
    }
  }

  bool holds_finished_files(const Directory& directory) const {
    return std::ranges::any_of(settings_.finished_folders(), [&](const auto& path) { return is(directory, path); });
  }

  static bool is(const Directory& directory, const std::filesystem::path& path) {
    Status open{};
    Status named{};
    check_call(::fstat(::dirfd(directory.get()), &open), "cannot examine it");
    return ::stat(path.c_str(), &named) == 0 && named.st_dev == open.st_dev && named.st_ino == open.st_ino;
  }

  void omit(std::string cause) {
    if (std::ranges::count(listing_.omissions, cause) == 0) {
      listing_.omissions.push_back(std::move(cause));
    }
  }

  const SourceSettings& settings_;
  FunctionRef<bool(const std::string&)> wanted_;
  const std::stop_token& stop_;
  Listing listing_;
};

}  // namespace

std::optional<Stamp> stamp_of(int descriptor, const char* name) {
  struct statx status{};
  if (::statx(descriptor, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) < 0) {
    check_call(errno == ENOENT || errno == ENOTDIR ? 0 : -1, "cannot examine a file");
    return std::nullopt;
  }
  if (!S_ISREG(status.stx_mode)) {
    return std::nullopt;
  }
  return Stamp{status.stx_ino, (status.stx_mask & STATX_BTIME) == 0 ? 0 : nanoseconds_of(status.stx_btime),
               status.stx_size, nanoseconds_of(status.stx_mtime)};
}

Listing list_folder(const SourceSettings& settings, FunctionRef<bool(const std::string&)> wanted,
                    const std::stop_token& stop) {
  return Walk(settings, wanted, stop).run();
}

}  // namespace levity::file
