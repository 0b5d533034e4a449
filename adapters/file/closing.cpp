#include "adapters/file/closing.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <system_error>

#include "adapters/file/writing.hpp"
#include "engine/fault.hpp"

namespace levity::file {
namespace {

namespace fs = std::filesystem;

/// How many names the file has; 0 if there is none.
nlink_t links_of(const fs::path& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) < 0) {
    check_call(errno == ENOENT ? 0 : -1, "cannot examine");
    return 0;
  }
  return status.st_nlink;
}

/// Whether the last process got as far as renaming the draft, or on NFS linking it.
bool was_published(const Batch& batch) {
  if (batch.draft.empty() || links_of(batch.draft) == 1) {
    return false;
  }
  // These also fail if the draft is only out of sight, as on a share that is not mounted.
  sync_folder(fs::path(batch.path).parent_path());
  sync_folder(fs::path(batch.draft).parent_path());
  ::unlink(batch.draft.c_str());
  return true;
}

void note_draft(Batch& batch, const std::string& draft, Spool& spool) {
  if (std::exchange(batch.draft, draft) != draft) {
    spool.update(batch);
  }
}

fs::path free_name(const Batch& batch, const Settings& settings) {
  const auto name = settings.choose_name(
      batch.path, [&](const fs::path& each) { return settings.exists == "overwrite" || links_of(each) == 0; });
  if (!name) {
    throw TryLater("a file of its name exists; move that away, or set `exists`");
  }
  return *name;
}

void write_content(const File& file, const Batch& batch, Spool& spool, const std::stop_token& abandon) {
  file.write(batch.envelope.top);
  spool.read(batch, [&](std::string_view entries) {
    if (abandon.stop_requested()) {
      throw TryLater("the engine is stopping");
    }
    file.write(entries);
  });
  file.write(batch.envelope.bottom);
}

void rename_draft(Draft& draft, const fs::path& name, const Settings& settings) {
  if (settings.exists == "overwrite") {
    draft.replace(name);
  } else if (!draft.publish(name)) {
    throw std::system_error(EEXIST, std::generic_category(), "cannot rename");
  }
}

/// Returns the name that the file got.
fs::path publish(Batch& batch, Spool& spool, const Settings& settings, const DestinationContext& context) {
  fs::path name = free_name(batch, settings);
  const fs::path passing = settings.draft_for(name, batch.id);
  settings.prepare(name.parent_path());
  settings.prepare(passing.parent_path());
  const File folder(name.parent_path(), O_RDONLY | O_DIRECTORY);
  Draft draft(
      passing, [&](const File& file) { write_content(file, batch, spool, context.abandon); }, settings.permissions,
      context.stopping);
  sync_folder(passing.parent_path());
  // While the spool may know of the draft, nothing but the rename may make it go.
  draft.keep(true);
  note_draft(batch, passing, spool);
  try {
    rename_draft(draft, name, settings);
  } catch (const std::system_error&) {
    note_draft(batch, "", spool);
    draft.keep(false);
    throw;
  }
  draft.keep(false);
  folder.sync_names();
  return name;
}

}  // namespace

void close_batch(Batch batch, Spool& spool, const Settings& settings, const DestinationContext& context) {
  const std::string subject =
      fmt::format("batch {} of {} message{}", batch.number, batch.count, batch.count == 1 ? "" : "s");
  if (was_published(batch)) {
    spool.remove(batch);
    context.log.info(subject + " was closed just before a crash or a failure of the disk");
    return;
  }
  if (const std::string stale = batch.draft; !stale.empty()) {
    note_draft(batch, "", spool);
    ::unlink(stale.c_str());
  }
  const fs::path name = publish(batch, spool, settings, context);
  spool.remove(batch);
  if (name != batch.path) {
    context.log.warn(subject + " is closed; its name was taken, so it got a number");
  } else {
    context.log.info(subject + " is closed");
  }
}

void check_writable(const fs::path& file) {
  constexpr std::size_t kRoomToGrow = 20;
  for (const fs::path& name : file) {
    if (name.native().size() + kRoomToGrow > NAME_MAX) {
      throw std::system_error(ENAMETOOLONG, std::generic_category(), "cannot name the file");
    }
  }
  fs::path folder = file.parent_path();
  while (links_of(folder) == 0) {
    folder = folder.parent_path();
  }
  check_call(::access((folder / ".").c_str(), W_OK | X_OK), "cannot write to the folder");
}

}  // namespace levity::file
