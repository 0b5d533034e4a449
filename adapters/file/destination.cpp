#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>

#include "adapters/adapters.hpp"
#include "adapters/file/file_name.hpp"
#include "adapters/file/writing.hpp"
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

/// `name-2.hl7` and so on. The first is the name itself.
fs::path numbered(const fs::path& path, int number) {
  if (number == 1) {
    return path;
  }
  return path.parent_path() / fmt::format("{}-{}{}", path.stem().string(), number, path.extension().string());
}

class FileDestination final : public Destination {
 public:
  FileDestination(Settings settings, std::stop_token stopping)
      : settings_(std::move(settings)), stopping_(std::move(stopping)) {}

  std::vector<Report> deliver(std::span<const Outgoing> batch) override {
    const Outgoing& message = batch.front();
    fs::path path;
    try {
      settings_.path.fill(message.context,
                          [&](Pieces pieces) { path = fs::absolute(settings_.root / path_from(pieces)); });
      create_folder(path.parent_path(), folder_permissions(settings_.permissions));
      Report report = write(path, *message.content);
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
  Report write(const fs::path& path, const std::string& content) const {
    if (settings_.exists == "append") {
      append(path, content, settings_.separator, settings_.permissions, stopping_);
      return {};
    }
    if (settings_.staging) {
      create_folder(*settings_.staging, folder_permissions(settings_.permissions));
    }
    // The name is the same on each try, so a crash leaves nothing behind for good.
    const std::string name = fmt::format(".levity-{:016x}.tmp", checksum(content, checksum(path.native())));
    Draft draft(settings_.staging.value_or(path.parent_path()) / name, content, settings_.permissions, stopping_);
    Report report = publish(draft, path, content);
    sync_folder(path.parent_path());
    return report;
  }

  Report publish(Draft& draft, const fs::path& path, const std::string& content) const {
    constexpr int kMostNumbered = 10'000;
    if (settings_.exists == "overwrite") {
      draft.replace(path);
      return {};
    }
    for (int number = 1; number <= (settings_.exists == "number" ? kMostNumbered : 1); ++number) {
      if (const fs::path name = numbered(path, number); draft.publish(name) || holds(name, content)) {
        return {.detail = name};
      }
    }
    return {Report::Kind::kRefused, "exists",
            "a file of that name exists with other content; make `path` unique, or set `exists`"};
  }

  Settings settings_;
  std::stop_token stopping_;
};

mode_t permissions_from(const Options& options) {
  constexpr int kOctal = 8;
  const auto& digits = options.get<std::string>("permissions");
  const bool octal = (digits.size() == 3 || (digits.size() == 4 && digits[0] == '0')) &&
                     digits.find_first_not_of("0246") == std::string::npos;
  if (!octal) {
    throw OptionFault("permissions", "expected permissions to read and write, in octal", "such as 0640");
  }
  const auto permissions = static_cast<mode_t>(std::stoi(digits, nullptr, kOctal));
  if (options.get<std::string>("exists") == "append" && (permissions & File::kPrivate) != File::kPrivate) {
    throw OptionFault("permissions", "to append, the file's owner must be able to read and write it", "such as 0640");
  }
  return permissions;
}

DestinationFactory make(const Options& options) {
  const auto staging = options.find<std::string>("staging");
  const Settings settings{options.get<Template>("path"),
                          options.root,
                          staging ? std::optional(fs::path(options.root) / *staging) : std::nullopt,
                          options.get<std::string>("exists"),
                          options.get<std::string>("separator"),
                          permissions_from(options)};
  if (const auto outline = settings.path.outline();
      !outline.back().value && (outline.back().literal.empty() || outline.back().literal.ends_with('/'))) {
    throw OptionFault("path", "the path must end in a file's name", "such as out/${MSH-10}.hl7");
  }
  if (settings.path.constant() != nullptr && settings.exists == "refuse") {
    throw OptionFault("path", "every message would get the same name", "put ${meta.id} in it, or set `exists: append`");
  }
  return {[settings](const DestinationContext& context) {
            return std::make_unique<FileDestination>(settings, context.stopping);
          },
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
       "as delivered. Message text cannot leave the folder: in it, `/`, `\\`, `%`, control characters and a leading "
       "dot "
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
