#include "adapters/file/source/source_settings.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <map>

#include "engine/support/text.hpp"

namespace levity::file {
namespace {

namespace fs = std::filesystem;
using After = SourceSettings::After;

constexpr std::array kTemporary{"*.tmp",        "*.temp", "*.part", "*.partial", "*.filepart",
                                "*.crdownload", "*~",     "~$*",    "Thumbs.db", "desktop.ini"};

bool matches(const std::string& glob, const std::string& name) {
  return ::fnmatch(glob.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
}

fs::path whole(const fs::path& path) { return (fs::absolute(path) / "").lexically_normal().parent_path(); }

std::optional<fs::path> folder_from(const Options& options, const std::string& name) {
  const auto text = options.find<std::string>(name);
  if (text && text->empty()) {
    throw OptionFault(name, "expected a folder");
  }
  return text ? std::optional(whole(fs::path(options.root) / *text)) : std::nullopt;
}

void check_name(const std::string& option, const std::string& text) {
  if (text.empty() || text.find('/') != std::string::npos) {
    throw OptionFault(option, "this is for a file's own name, with no folder", "for subfolders set `recursive: true`");
  }
}

void check_names(const SourceSettings& settings, const Options& options) {
  check_name("glob", settings.glob);
  for (const std::string& glob : settings.ignore) {
    check_name("ignore", glob);
  }
  if (settings.glob.find('{') < settings.glob.find(',') && settings.glob.find(',') != std::string::npos) {
    throw OptionFault("glob", "a glob has no `{a,b}`", "use `*` with `ignore`, or a channel for each");
  }
  if (options.has("marker") && (settings.marker.empty() || settings.marker.find_first_of("/*") != std::string::npos)) {
    throw OptionFault("marker", "expected the ending of a name", "such as .done");
  }
  if (!settings.takes(settings.glob) && settings.glob.find('[') == std::string::npos) {
    throw OptionFault("glob", "all such names are passed over", "they are hidden, markers, or listed in `ignore`");
  }
}

bool takes_configuration(const SourceSettings& settings, const fs::path& root) {
  constexpr std::array kSamples{"levity.yaml", "channels/a.yaml", "steps/a.yaml", "environments/a.yaml"};
  return (settings.recursive && lies_in(root, settings.folder)) ||
         std::ranges::any_of(kSamples, [&](const char* sample) { return settings.takes_path(root / sample); });
}

void check_folders(const SourceSettings& settings, const Options& options) {
  if (options.get<std::string>("folder").find('*') != std::string::npos) {
    throw OptionFault("folder", "a folder takes no `*`", "put the pattern of names in `glob`");
  }
  if (options.has("archive") && settings.after != After::kArchive) {
    throw OptionFault("archive", "nothing is archived with this `after`");
  }
  if (settings.archive == settings.folder || settings.errors == settings.folder) {
    throw OptionFault(settings.archive == settings.folder ? "archive" : "errors",
                      "files that are moved there would be read again", "choose another folder than `folder`");
  }
  if (takes_configuration(settings, whole(options.root.empty() ? "." : options.root))) {
    throw OptionFault("folder", "this would take the configuration's own files",
                      "give the files a folder of their own");
  }
}

}  // namespace

std::vector<OptionSpec> SourceSettings::specs() {
  using enum OptionType;
  return {
      {.name = "folder", .type = kText, .help = "Where files arrive. It is made if need be.", .required = true},
      {"glob", kText, "Which names to take, ignoring case. Its extension gives the default format.", "*"},
      {"ignore", kTexts,
       fmt::format("Globs of names to pass over, besides hidden ones. By default `{}`.",
                   fmt::join(kTemporary, "`, `"))},
      {"recursive", kBoolean, "Look in subfolders too.", "false"},
      {.name = "order",
       .type = kChoice,
       .help = "By name, with `2` before `10`; or the least recently changed first.",
       .fallback = "name",
       .choices = {"name", "modified"}},
      {"steady_for", kDuration, "How long a file's size and time must stay the same before it is read.", "2s"},
      {"marker", kText, "With `.done`, the file `a.csv` waits until there is an `a.csv.done` or an `a.done`."},
      {.name = "after",
       .type = kChoice,
       .help = "What becomes of a file once all its messages are stored.",
       .fallback = "archive",
       .choices = {"archive", "delete", "leave"}},
      {"archive", kText, "The archive folder. By default `archive` in `folder`."},
      {"errors", kText,
       "For files that cannot be read to their end. By default `errors` in `folder`; with `after: leave`, none."},
  };
}

SourceSettings SourceSettings::from(const Options& options) {
  const std::map<std::string, After> afters{
      {"archive", After::kArchive}, {"delete", After::kDelete}, {"leave", After::kLeave}};
  SourceSettings settings;
  settings.folder = folder_from(options, "folder").value_or("");
  settings.glob = options.get<std::string>("glob");
  settings.ignore = options.find<std::vector<std::string>>("ignore").value_or(
      std::vector<std::string>(kTemporary.begin(), kTemporary.end()));
  settings.recursive = options.get<bool>("recursive");
  settings.by_name = options.get<std::string>("order") == "name";
  settings.steady_for = options.get<Duration>("steady_for");
  settings.marker = ascii_lower(options.find<std::string>("marker").value_or(""));
  settings.after = afters.at(options.get<std::string>("after"));
  settings.archive = folder_from(options, "archive").value_or(settings.folder / kArchive);
  settings.errors = folder_from(options, "errors");
  if (!settings.errors && settings.after != After::kLeave) {
    settings.errors = settings.folder / kErrors;
  }
  check_names(settings, options);
  check_folders(settings, options);
  return settings;
}

bool SourceSettings::takes(const std::string& name) const {
  return !name.starts_with('.') && !is_marker(name) && matches(glob, name) &&
         std::ranges::none_of(ignore, [&](const std::string& each) { return matches(each, name); });
}

bool SourceSettings::is_marker(const std::string& name) const {
  return !marker.empty() && ascii_lower(name).ends_with(marker);
}

bool SourceSettings::takes_path(const fs::path& file) const {
  const fs::path parent = file.parent_path();
  if (!(recursive ? lies_in(parent, folder) : parent == folder)) {
    return false;
  }
  for (fs::path part = parent; part != folder; part = part.parent_path()) {
    if (part.filename().native().starts_with('.') || std::ranges::count(finished_folders(), part) > 0) {
      return false;
    }
  }
  return takes(file.filename());
}

std::vector<fs::path> SourceSettings::finished_folders() const {
  return {folder / kArchive, folder / kErrors, archive, errors.value_or(archive)};
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

}  // namespace levity::file
