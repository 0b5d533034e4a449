#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "adapters/adapters.hpp"
#include "adapters/file/file_name.hpp"
#include "engine/support/file.hpp"
#include "engine/support/hash.hpp"

namespace levity::file {
namespace {

namespace fs = std::filesystem;

struct Settings {
  Template path;
  fs::path root;
  std::optional<fs::path> staging;
  std::string exists;
  std::string separator;
  mode_t permissions;
};

/// A folder may be entered by whoever may read its files.
mode_t folder_permissions(mode_t file) { return file | (file & 0444U) >> 2U | S_IRWXU; }

bool holds(const fs::path& path, const std::string& content) {
  const File file(path, O_RDONLY | O_NONBLOCK);
  if (file.size() != content.size() || file.read() != content) {
    return false;
  }
  file.sync();
  return true;
}

/// Returns false if the name is taken.
bool rename_new(const fs::path& from, const fs::path& to) {
  int result = ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE);
  if (result < 0 && errno == EINVAL) {
    result = ::link(from.c_str(), to.c_str());  // NFS lacks the flag.
  }
  check_call(result < 0 && errno == EEXIST ? 0 : result, "cannot rename");
  return result == 0;
}

class FileDestination final : public Destination {
 public:
  explicit FileDestination(Settings settings) : settings_(std::move(settings)) {}

  std::vector<Report> deliver(std::span<const Outgoing> batch) override {
    const Outgoing& message = batch.front();
    fs::path path;
    try {
      settings_.path.fill(message.context,
                          [&](Pieces pieces) { path = fs::absolute(settings_.root / path_from(pieces)); });
      create_folder(path.parent_path(), folder_permissions(settings_.permissions));
      Report report = settings_.exists == "append" ? append(path, *message.content) : create(path, *message.content);
      report.detail = report.detail.empty() ? path.string() : report.detail;
      return {report};
    } catch (const Fault& fault) {
      return {{Report::Kind::kRefused, "name", fault.cause(), fault.detail()}};
    } catch (const std::system_error& error) {
      // These come of the name, which may come of the message. All else is the state of the disk or the folder.
      const int code = error.code().value();
      const bool bad_name = code == ENAMETOOLONG || code == EISDIR || code == EINVAL || code == EILSEQ;
      return {
          {bad_name ? Report::Kind::kRefused : Report::Kind::kUnreachable, bad_name ? "name" : "", error.what(), path}};
    }
  }

 private:
  Report create(const fs::path& path, const std::string& content) {
    // The name is the same on each try, so a crash leaves nothing behind for good.
    const fs::path folder = settings_.staging.value_or(path.parent_path());
    const fs::path temporary = folder / fmt::format(".levity-{:016x}.tmp", checksum(content, checksum(path.native())));
    create_folder(folder, folder_permissions(settings_.permissions));
    const File file(temporary, O_WRONLY | O_CREAT | O_NOFOLLOW, settings_.permissions);
    check_call(::flock(file.descriptor(), LOCK_EX | LOCK_NB), "another lane is writing the same file");
    const std::unique_ptr<const char, int (*)(const char*)> cleanup(temporary.c_str(), ::unlink);
    check_call(::fchmod(file.descriptor(), settings_.permissions) < 0 && errno != EPERM && errno != ENOTSUP ? -1 : 0,
               "cannot set permissions");
    file.write(content);
    file.sync();
    Report report = publish(temporary, path, content);
    sync_folder(path.parent_path());
    return report;
  }

  Report publish(const fs::path& temporary, const fs::path& path, const std::string& content) const {
    constexpr int kMostNumbered = 10'000;
    if (settings_.exists == "overwrite") {
      check_call(::rename(temporary.c_str(), path.c_str()), "cannot rename");
      return {};
    }
    for (int number = 1; number <= (settings_.exists == "number" ? kMostNumbered : 1); ++number) {
      const fs::path name = number == 1 ? path
                                        : path.parent_path() / fmt::format("{}-{}{}", path.stem().string(), number,
                                                                           path.extension().string());
      if (rename_new(temporary, name) || holds(name, content)) {
        return {.detail = name};
      }
    }
    return {Report::Kind::kRefused, "exists",
            "a file of that name exists with other content; make `path` unique, or set `exists`"};
  }

  Report append(const fs::path& path, const std::string& content) const {
    const File file(path, O_RDWR | O_CREAT | O_APPEND, settings_.permissions);
    check_call(::flock(file.descriptor(), LOCK_EX), "cannot lock");
    const std::string& separator = settings_.separator;
    const std::uint64_t size = file.size();
    // A crash may have left part of a message, which must not run into the next.
    const bool torn =
        size > 0 && file.read_at(size - std::min<std::uint64_t>(size, separator.size()), separator.size()) != separator;
    try {
      file.write((torn ? separator : "") + content + separator);
      file.sync();
    } catch (const std::system_error&) {
      file.resize(size);
      throw;
    }
    if (size == 0) {
      sync_folder(path.parent_path());
    }
    return {};
  }

  Settings settings_;
};

DestinationFactory make(const Options& options) {
  const auto& permissions = options.get<std::string>("permissions");
  if (permissions.size() < 3 || permissions.size() > 4 ||
      permissions.find_first_not_of("01234567") != std::string::npos) {
    throw OptionFault("permissions", "expected permissions in octal", "such as 0640");
  }
  const auto staging = options.find<std::string>("staging");
  const Settings settings{options.get<Template>("path"),
                          options.root,
                          staging ? std::optional(fs::path(options.root) / *staging) : std::nullopt,
                          options.get<std::string>("exists"),
                          options.get<std::string>("separator"),
                          static_cast<mode_t>(std::stoi(permissions, nullptr, 8)) & 0666U};
  if (const auto outline = settings.path.outline();
      !outline.back().value && (outline.back().literal.empty() || outline.back().literal.ends_with('/'))) {
    throw OptionFault("path", "the path must end in a file's name", "such as out/${MSH-10}.hl7");
  }
  if (settings.path.constant() != nullptr && settings.exists == "refuse") {
    throw OptionFault("path", "every message would get the same name", "put ${meta.id} in it, or set `exists: append`");
  }
  return {[settings](const DestinationContext&) { return std::make_unique<FileDestination>(settings); },
          {"exists", "name"}};
}

}  // namespace
}  // namespace levity::file

namespace levity::adapters {

DestinationComponent file_destination() {
  using enum OptionType;
  return {
      {"file",
       "Writes each message to a file, which appears whole and synced. A file that already has the same bytes counts "
       "as "
       "delivered. Message text cannot leave the folder: in it, `/`, `\\`, `%`, control characters and a leading dot "
       "become `%2F` and so on. Its codes for `on_reply` are `exists` and `name` (the path cannot be made).",
       "destinations:\n  archive:\n    file:\n      path: archive/${now(\"%Y-%m-%d\")}/${MSH-10}-${meta.id}.hl7",
       {{.name = "path",
         .type = kTemplate,
         .help = "Relative to the configuration's folder. Folders are created.",
         .required = true},
        {.name = "exists",
         .type = kChoice,
         .help = "If the name is taken: refuse the message; use `name-2.hl7` and so on; replace the file; or add to "
                 "its end.",
         .fallback = "refuse",
         .choices = {"refuse", "number", "overwrite", "append"}},
        {"separator", kHex, "Written after each appended message.", "0A"},
        {"staging", kText,
         "Where files are written before they are renamed, on the same file system. By default beside the file, as "
         "`.levity-*.tmp`."},
        {"permissions", kText, "Of new files, in octal.", "0640"}}},
      file::make};
}

}  // namespace levity::adapters
