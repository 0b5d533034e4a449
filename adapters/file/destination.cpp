#include "adapters/adapters.hpp"
#include "adapters/file/append.hpp"
#include "adapters/file/attempt.hpp"
#include "adapters/file/batching.hpp"
#include "adapters/file/writing.hpp"
#include "engine/support/hash.hpp"

namespace levity::file {
namespace {

namespace fs = std::filesystem;

/// Writes a file for each message.
class FileDestination final : public Destination {
 public:
  FileDestination(Settings settings, std::stop_token stopping)
      : settings_(std::move(settings)), stopping_(std::move(stopping)) {}

  std::vector<Report> deliver(std::span<const Outgoing> batch) override {
    std::string path;
    return {attempt(path, [&] {
      path = settings_.path_for(batch.front().context);
      return write(path, *batch.front().content);
    })};
  }

 private:
  Report write(const fs::path& path, const std::string& content) const {
    settings_.prepare(path.parent_path());
    if (settings_.staging) {
      settings_.prepare(*settings_.staging);
    }
    // The name is the same on each try, so a crash leaves nothing behind for good.
    Draft draft(settings_.draft_for(path, checksum(content, checksum(path.native()))), content, settings_.permissions,
                stopping_);
    Report report = publish(draft, path, content);
    sync_folder(path.parent_path());
    return report;
  }

  Report publish(Draft& draft, const fs::path& path, const std::string& content) const {
    if (settings_.exists == "overwrite") {
      draft.replace(path);
      return {};
    }
    const auto take = [&](const fs::path& name) { return draft.publish(name) || holds(name, content); };
    if (const auto name = settings_.choose_name(path, take)) {
      return {.detail = *name};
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
  if (options.find<std::string>("exists") == "append" && (permissions & File::kPrivate) != File::kPrivate) {
    throw OptionFault("permissions", "to append, the file's owner must be able to read and write it", "such as 0640");
  }
  return permissions;
}

Settings settings_from(const Options& options) {
  const auto staging = options.find<std::string>("staging");
  Settings settings{options.get<Template>("path"),
                    options.root,
                    staging ? std::optional(fs::path(options.root) / *staging) : std::nullopt,
                    options.find<std::string>("exists").value_or(options.has("batch") ? "number" : "refuse"),
                    options.find<std::string>("separator"),
                    permissions_from(options)};
  if (const auto outline = settings.path.outline();
      !outline.back().value && (outline.back().literal.empty() || outline.back().literal.ends_with('/'))) {
    throw OptionFault("path", "the path must end in a file's name", "such as out/${MSH-10}.hl7");
  }
  return settings;
}

DestinationFactory single_files(const Settings& settings) {
  if (settings.path.constant() != nullptr && settings.exists == "refuse") {
    throw OptionFault("path", "every message would get the same name",
                      "put ${meta.id} in it, or set `exists: append` or `batch`");
  }
  if (settings.separator) {
    throw OptionFault("separator", "a file of one message has no separator", "set `exists: append` or `batch`");
  }
  return {[settings](const DestinationContext& context) {
            return std::make_unique<FileDestination>(settings, context.stopping);
          },
          {"exists", "name"}};
}

DestinationFactory batch_files(const Settings& settings, const std::vector<Options>& batch) {
  if (batch.size() != 1) {
    throw OptionFault("batch", "expected lines of `key: value`", "such as `count: 100`");
  }
  if (settings.exists == "append") {
    throw OptionFault("exists", "a batch's file is written whole, so it cannot be appended to another");
  }
  return {[settings, batching = batch_settings_from(batch.front(), settings)](const DestinationContext& context) {
            return open_batching(settings, batching, context);
          },
          {"name", "fit", "envelope"},
          "a batch keeps all of its messages in order",
          true};
}

DestinationFactory make(const Options& options) {
  const Settings settings = settings_from(options);
  if (options.has("batch")) {
    return batch_files(settings, options.get<std::vector<Options>>("batch"));
  }
  if (settings.exists == "append") {
    return {[settings](const DestinationContext& context) { return open_appending(settings, context); },
            {"name", "fit"}};
  }
  return single_files(settings);
}

}  // namespace
}  // namespace levity::file

namespace levity::adapters {

DestinationComponent file_destination() {
  using enum OptionType;
  return {
      {"file",
       "Writes [files](../files.md): one for each message, one that grows, or batches. Message text cannot leave the "
       "folder. Its codes for `on_reply` are `exists`, `name` (the path cannot be made), `fit` (the message does not "
       "fit the file's columns) and `envelope` (a header, trailer or total cannot be made).",
       "destinations:\n  archive:\n    file:\n      path: archive/${now(\"%Y-%m-%d\")}/${MSH-10}-${meta.id}.hl7",
       {{.name = "path",
         .type = kTemplate,
         .help = "Relative to the configuration's folder. Folders are created.",
         .required = true},
        {.name = "exists",
         .type = kChoice,
         .help = "If the name is taken: refuse the message; use `name-2.hl7` and so on; replace the file; or add to "
                 "its end. By default `refuse`, and `number` for a batch.",
         .choices = {"refuse", "number", "overwrite", "append"}},
        {"separator", kHex, "Ends each message that is appended or in a batch, in place of its own last line end."},
        {"staging", kText,
         "Where files are written before they are renamed, on the same file system. By default beside the file, as "
         "`.levity-*.tmp`."},
        {"permissions", kText, "Of new files, in octal.", "0640"},
        file::batch_option()}},
      file::make};
}

}  // namespace levity::adapters
