#include "channels/config/workspace.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "engine/fault.hpp"
#include "engine/support/charset.hpp"
#include "engine/support/file.hpp"
#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"

namespace levity::config {
namespace {

namespace fs = std::filesystem;

std::string read_named(const fs::path& path) {
  constexpr std::size_t kLargest = 256 * kMiB;
  try {
    if (fs::is_regular_file(path) && fs::file_size(path) > kLargest) {
      throw Fault(path.string() + " is larger than 256 MiB");
    }
    return read_file(path);
  } catch (const std::system_error& error) {
    throw Fault(fmt::format("cannot read {}: {}", path.string(), error.code().message()));
  }
}

}  // namespace

std::map<std::string, fs::path> yaml_files_in(const fs::path& folder) {
  std::map<std::string, fs::path> files;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const fs::path& path = entry.path();
    const std::string extension = ascii_lower(path.extension().string());
    const bool wanted = (extension == ".yaml" || extension == ".yml") && !path.filename().string().starts_with('.');
    if (wanted && !files.emplace(path.stem(), path).second) {
      throw Fault(fmt::format("{} and {} have the same name", files[path.stem()].string(), path.string()));
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw Fault(fmt::format("cannot read {}: {}", folder.string(), error.message()));
  }
  return files;
}

std::string Workspace::read_bytes(const fs::path& path) {
  std::string bytes = read_named(path);
  version = checksum(bytes, version);
  return bytes;
}

std::optional<Node> Workspace::read_yaml(const fs::path& path, bool secret) {
  std::string text = apply_byte_order_mark(read_bytes(path));
  boost::replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  const auto file = std::make_shared<const SourceFile>(path.lexically_normal(), path.lexically_proximate(root_),
                                                       std::move(text), secret);
  bool readable = true;
  for_each_piece(file->text, '\n', [&](std::string_view line) {
    if (readable && (!is_utf8(line) || line.find('\0') != std::string_view::npos)) {
      readable = false;
      const Place place{file, static_cast<std::size_t>(line.begin() - file->text.data())};
      diagnostics_.add(
          {.place = place, .cause = "this line is not UTF-8", .fix = "save the file as UTF-8", .secret = true});
    }
  });
  return readable ? parse_yaml(file, diagnostics_) : std::nullopt;
}

Names Workspace::names(const Registry& registry) {
  Names names{{},
              [this](const std::string& name) { return environment(name); },
              [this](const std::string& name) { return secret(name); }};
  for (const FormatComponent& format : registry.formats) {
    if (format.plain) {
      names.formats.push_back(format.plain);
    }
  }
  return names;
}

void Workspace::use_environment(const std::string& name) {
  const auto files = yaml_files("environments");
  if (!files.contains(name)) {
    throw Fault(fmt::format("there is no {}", (root_ / "environments" / (name + ".yaml")).string()),
                suggest(name, keys_of(files)));
  }
  environment_name_ = name;
  const ConfigVersion before = version;
  const Node variables = read_yaml(files.at(name), true).value_or(Node{.blank = true});
  version = before;  // Only the variables that a channel uses count towards its version.
  if (!variables.is_map() && !variables.blank) {
    diagnostics_.add({variables.place, "expected lines of NAME: value"});
  }
  for (std::size_t i = 0; i < variables.keys.size(); ++i) {
    if (variables.items[i].kind != Node::Kind::kScalar) {
      diagnostics_.add({variables.items[i].place, "expected text", "put the value in single quotes"});
    }
    variables_[variables.keys[i].text] = variables.items[i].text;
  }
}

std::string Workspace::how_to_set() const {
  if (stand_ins) {
    return "give it a value under `env:` in the test file";
  }
  return environment_name_.empty()
             ? "set it in the process, or in a file of environments/ that --env names"
             : fmt::format("set it in the process, or in environments/{}.yaml", environment_name_);
}

std::string Workspace::environment(const std::string& name) {
  auto value = stand_ins && stand_ins->variables.contains(name) ? stand_ins->variables.at(name) : process_(name);
  if (!value && !variables_.contains(name)) {
    throw Fault(fmt::format("env.{} is not set", name), how_to_set());
  }
  std::string text = value ? std::move(*value) : variables_.at(name);
  if (!is_utf8(text)) {
    throw Fault(fmt::format("env.{} is not UTF-8", name));
  }
  version = checksum(text, version);
  return text;
}

std::string Workspace::secret(const std::string& name) {
  if (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos) {
    throw Fault("a secret's name must be a plain file name");
  }
  if (stand_ins && !stand_ins->secrets.contains(name)) {
    throw Fault("tests read no real secrets", fmt::format("give `{}` a value under `secrets:` in the test file", name));
  }
  if (stand_ins) {
    return stand_ins->secrets.at(name);
  }
  const auto credentials = process_("CREDENTIALS_DIRECTORY");
  const bool from_systemd = credentials && fs::exists(fs::path(*credentials) / name);
  std::string value = read_named((from_systemd ? fs::path(*credentials) : root_ / "secrets") / name);
  value.erase(value.find_last_not_of("\r\n") + 1);
  diagnostics_.conceal(value);
  return value;
}

}  // namespace levity::config
