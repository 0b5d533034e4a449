#include "adapters/file/source/local_tray.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <map>
#include <set>
#include <system_error>
#include <utility>

#include "adapters/file/source/listing.hpp"
#include "adapters/file/writing.hpp"
#include "engine/support/bytes.hpp"
#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"
#include "engine/values/timestamp.hpp"

namespace levity::file {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kFolderPermissions = 0770;
/// Whatever has taken the file's place since it was listed, opening it neither waits nor follows a link.
constexpr int kReadFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
constexpr std::string_view kNoteEnding = ".error.txt";

class LocalInput final : public Input {
 public:
  explicit LocalInput(const fs::path& path) : file_(path, kReadFlags) {}

  std::string read_at(std::uint64_t offset, std::size_t length) const override { return file_.read_at(offset, length); }
  Stamp stamp() const override { return stamp_of(file_.descriptor(), "").value_or(Stamp()); }

  /// Linux refuses a read lease on a file that is open for writing. A network file system refuses it for other reasons
  /// too, and only the owner or root may ask.
  bool has_writer() const override {
    constexpr std::array<std::int64_t, 5> kLocal{EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, TMPFS_MAGIC,
                                                 OVERLAYFS_SUPER_MAGIC};
    const int descriptor = file_.descriptor();
    struct statfs system{};
    // A writer that comes during the lease raises a signal. The usual SIGIO would end the process; SIGURG is ignored.
    if (::fstatfs(descriptor, &system) < 0 || std::ranges::count(kLocal, system.f_type) == 0 ||
        ::fcntl(descriptor, F_SETSIG, SIGURG) < 0) {
      return false;
    }
    if (::fcntl(descriptor, F_SETLEASE, F_RDLCK) < 0) {
      return errno == EAGAIN;
    }
    ::fcntl(descriptor, F_SETLEASE, F_UNLCK);
    return false;
  }

 private:
  File file_;
};

/// Those of the file, for its copy or its note.
mode_t permissions_of(const fs::path& path) {
  constexpr mode_t kReadAndWrite = 0666;
  struct stat status{};
  check_call(::lstat(path.c_str(), &status), "cannot examine a file");
  return (status.st_mode & kReadAndWrite) | S_IRUSR | S_IWUSR;
}

bool is_taken(const fs::path& path) {
  struct stat status{};
  const int result = ::lstat(path.c_str(), &status);
  check_call(result < 0 && errno == ENOENT ? 0 : result, "cannot examine a name");
  return result == 0;
}

/// The folder may be gone by now, and some file systems cannot sync one.
void sync_if_possible(const fs::path& folder) {
  try {
    sync_folder(folder);
  } catch (const std::system_error& error) {
    if (error.code().value() != ENOENT && error.code().value() != EINVAL) {
      throw;
    }
  }
}

fs::path draft_beside(const fs::path& target, const fs::path& source) {
  return target.parent_path() / fmt::format(".levity-{:016x}.tmp", checksum(source.native()));
}

class LocalTray final : public Tray {
 public:
  LocalTray(SourceSettings settings, Clock clock, Log log, Rivals rivals)
      : settings_(std::move(settings)), clock_(std::move(clock)), log_(std::move(log)), rivals_(std::move(rivals)) {}

  std::vector<Listed> list(FunctionRef<bool(const std::string&)> wanted, const std::stop_token& stop) override {
    // A folder that goes later is more likely a share that is away, and is waited for.
    if (!found_ && ::access(settings_.folder.c_str(), F_OK) < 0) {
      create_folder(settings_.folder, kFolderPermissions);
      log_.info("made the folder " + settings_.folder.string());
    }
    found_ = true;
    prepared_.clear();
    Listing listing = list_folder(settings_, wanted, stop);
    rivals_files_.clear();
    for (const Taker& rival : rivals_ ? rivals_() : std::vector<Taker>()) {
      heed(*rival, listing, stop);
    }
    for (const std::string& omission : listing.omissions) {
      if (std::ranges::count(omissions_, omission) == 0) {
        log_.warn(omission);
      }
    }
    omissions_ = std::move(listing.omissions);
    return std::move(listing.files);
  }

  std::unique_ptr<Input> open(const Listed& file) override {
    if (!is_as_listed(file)) {
      return nullptr;
    }
    auto input = std::make_unique<LocalInput>(path_of(file));
    return input->stamp() == file.stamp ? std::move(input) : nullptr;
  }

  bool archive(const Listed& file, const std::stop_token& stop) override {
    return is_as_listed(file) && move(file, free_name(settings_.archive, file, ""), stop);
  }

  bool reject(const Listed& file, std::string_view note, const std::stop_token& stop) override {
    if (!is_as_listed(file)) {
      return false;
    }
    const fs::path target = free_name(settings_.errors.value_or(settings_.archive), file, kNoteEnding);
    const fs::path note_path = target.string().append(kNoteEnding);
    Draft(draft_beside(target, path_of(file)), note, permissions_of(path_of(file)), stop).replace(note_path);
    return keep_if(note_path, [&] { return move(file, target, stop); });
  }

  bool remove(const Listed& file) override {
    if (!is_as_listed(file) || is_needed_by_rival(file)) {
      return false;
    }
    check_call(::unlink(path_of(file).c_str()), "cannot delete");
    emptied_.insert(path_of(file).parent_path());
    return true;
  }

  void sync() override {
    for (std::set<fs::path>* folders : {&filled_, &emptied_}) {
      for (; !folders->empty(); folders->erase(folders->begin())) {
        sync_if_possible(*folders->begin());
      }
    }
  }

 private:
  fs::path path_of(const Listed& file) const { return settings_.folder / file.name; }
  bool is_as_listed(const Listed& file) const { return stamp_of(AT_FDCWD, path_of(file).c_str()) == file.stamp; }

  void heed(const SourceSettings& rival, Listing& listing, const std::stop_token& stop) {
    const auto contested = [&](const Listed& file) {
      return !settings_.is_marker(file.name) && rival.takes_path(path_of(file));
    };
    if (std::erase_if(listing.files, contested) > 0) {
      listing.omissions.emplace_back("a file whose name fits another channel's glob too is passed over");
    }
    if (settings_.marker.empty() || rival.marker != settings_.marker) {
      return;
    }
    const auto wanted = [&](const std::string& name) { return rival.takes(name); };
    for (const Listed& file : list_folder(settings_, wanted, stop).files) {
      if (rival.takes_path(path_of(file))) {
        rivals_files_.emplace(file.name, file.name);
        rivals_files_.emplace(fs::path(file.name).replace_extension(), file.name);
      }
    }
  }

  /// `a.done` serves `a.csv` and `a.pdf`. Each source asks after its own file has gone, so the last one removes it.
  bool is_needed_by_rival(const Listed& file) const {
    if (!settings_.is_marker(file.name)) {
      return false;
    }
    const auto [first, last] = rivals_files_.equal_range(settings_.base_of_marker(file.name));
    return std::any_of(first, last, [this](const auto& entry) { return is_taken(settings_.folder / entry.second); });
  }

  /// Whoever may put files into the source's folder must not be able to send them elsewhere by a link.
  void prepare(const fs::path& top, const fs::path& folder) {
    if (prepared_.contains(folder)) {
      return;
    }
    const fs::path& trusted = lies_in(top, settings_.folder) ? settings_.folder : top;
    for (fs::path part = folder; part != trusted && part.has_relative_path(); part = part.parent_path()) {
      if (std::error_code absent; fs::is_symlink(part, absent)) {
        throw std::system_error(ELOOP, std::generic_category(), "the folder is a link; give its true path");
      }
    }
    create_folder(folder, kFolderPermissions);
    if (std::error_code absent; fs::equivalent(top, settings_.folder, absent)) {
      throw std::system_error(EINVAL, std::generic_category(), "the folder is the source's own");
    }
    prepared_.insert(folder);
  }

  /// The file's own name if that is free, also with `ending`; or else one with the time in it.
  fs::path free_name(const fs::path& top, const Listed& file, std::string_view ending) {
    constexpr std::size_t kLongestStem = 180;
    constexpr std::size_t kLongestExtension = 20;
    const fs::path own = top / file.name;
    prepare(top, own.parent_path());
    fs::path name = own;
    for (Time time = clock_(); name.filename().native().size() + ending.size() > NAME_MAX || is_taken(name) ||
                               (!ending.empty() && is_taken(name.string().append(ending)));
         time += Time::duration(1)) {
      name.replace_filename(fmt::format("{}-{}-{:06}{}", shorten(own.stem().native(), kLongestStem),
                                        Timestamp(time, Zone(std::chrono::minutes(0))).format("%Y%m%dT%H%M%SZ"),
                                        (time.time_since_epoch() % std::chrono::seconds(1)).count(),
                                        shorten(own.extension().native(), kLongestExtension)));
    }
    return name;
  }

  bool move(const Listed& file, const fs::path& target, const std::stop_token& stop) {
    const fs::path source = path_of(file);
    int result = ::renameat2(AT_FDCWD, source.c_str(), AT_FDCWD, target.c_str(), RENAME_NOREPLACE);
    if (result < 0 && errno == EINVAL) {
      result = ::rename(source.c_str(), target.c_str());  // NFS lacks the flag, and the name was free a moment ago.
    }
    if (result < 0 && errno == EXDEV) {
      return move_by_copy(file, target, stop);
    }
    check_call(result, "cannot rename");
    filled_.insert(target.parent_path());
    emptied_.insert(source.parent_path());
    return true;
  }

  bool move_by_copy(const Listed& file, const fs::path& target, const std::stop_token& stop) {
    const fs::path source = path_of(file);
    check_call(::access(source.parent_path().c_str(), W_OK), "cannot delete");
    const auto input = open(file);
    if (!input) {
      return false;
    }
    const auto copy = [&](const File& out) {
      for (std::uint64_t offset = 0; offset < file.stamp.size; offset += kMiB) {
        if (stop.stop_requested()) {
          throw std::system_error(ECANCELED, std::generic_category(), "cannot copy");
        }
        out.write(input->read_at(offset, std::min<std::uint64_t>(kMiB, file.stamp.size - offset)));
      }
    };
    if (!Draft(draft_beside(target, source), copy, permissions_of(source), stop).publish(target)) {
      throw std::system_error(EEXIST, std::generic_category(), "cannot rename");
    }
    return keep_if(target, [&] {
      sync_if_possible(target.parent_path());
      return remove(file);
    });
  }

  /// What was made for a move that does not come off goes again, or each new try would add another.
  static bool keep_if(const fs::path& made, FunctionRef<bool()> move) {
    try {
      if (move()) {
        return true;
      }
    } catch (const std::system_error&) {
      ::unlink(made.c_str());
      throw;
    }
    ::unlink(made.c_str());
    return false;
  }

  SourceSettings settings_;
  Clock clock_;
  Log log_;
  Rivals rivals_;
  /// The names of files that rivals take by our kind of marker, by what such a marker has before its ending.
  std::multimap<std::string, std::string> rivals_files_;
  bool found_ = false;
  std::vector<std::string> omissions_;
  std::set<fs::path> prepared_;
  /// Folders whose names are not synced yet.
  std::set<fs::path> filled_;
  std::set<fs::path> emptied_;
};

}  // namespace

std::unique_ptr<Tray> local_tray(SourceSettings settings, Clock clock, Log log, Rivals rivals) {
  return std::make_unique<LocalTray>(std::move(settings), std::move(clock), std::move(log), std::move(rivals));
}

}  // namespace levity::file
