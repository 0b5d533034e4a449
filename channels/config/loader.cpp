#include "channels/config/loader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "channels/config/reader.hpp"
#include "channels/config/replies.hpp"
#include "channels/config/specs.hpp"
#include "channels/config/wiring.hpp"
#include "channels/runtime/verdict.hpp"
#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"

namespace levity::config {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostLanes = 256;

void check_name(const std::string& name) {
  if (name.empty() || std::ranges::any_of(name, [](char c) { return c == '/' || c == '#' || (c >= 0 && c < ' '); })) {
    throw Fault("a name cannot be empty, or hold `/`, `#` or a control character");
  }
}

RetryPolicy policy_of(const Options& options, const std::vector<std::string>& known_codes) {
  RetryPolicy policy{{},
                     options.get<std::size_t>("tries"),
                     options.get<Duration>("retry_delay"),
                     options.get<std::size_t>("sick_after")};
  if (policy.tries == 0) {
    throw OptionFault("tries", "a message is tried at least once");
  }
  const std::map<std::string, Action> actions{{"retry", Action::kRetry},
                                              {"set_aside", Action::kSetAside},
                                              {"hold", Action::kHold},
                                              {"accept", Action::kAccept}};
  for (const Options& rule : options.find<std::vector<Options>>("on_reply").value_or(std::vector<Options>())) {
    const auto codes = rule.find<std::vector<std::string>>("code").value_or(std::vector<std::string>());
    for (const std::string& code : codes) {
      if (std::ranges::none_of(known_codes, [&](const std::string& known) { return covers(known, code); })) {
        throw OptionFault("on_reply", fmt::format("this destination has no code `{}`", code),
                          fmt::format("its codes are: {}", fmt::join(known_codes, ", ")));
      }
    }
    policy.rules.push_back({codes, rule.find<Pattern>("text"), actions.at(rule.get<std::string>("action"))});
  }
  return policy;
}

void set_ordering(DestinationDefinition& destination, const Options& options, const Node& node) {
  destination.order_by = options.find<Expression>("order_by");
  const auto lanes = options.get<std::size_t>("lanes");
  if (!destination.order_by) {
    if (node.find("lanes") != nullptr) {
      throw OptionFault("lanes", "`lanes` needs `order_by`", "name what keeps its order, such as `order_by: PID-3.1`");
    }
    return;
  }
  if (lanes < 1 || lanes > kMostLanes) {
    throw OptionFault("lanes", "there can be 1 to 256 lanes");
  }
  if (!destination.factory.single_lane.empty()) {
    throw OptionFault("order_by", "this destination can have only one lane: " + destination.factory.single_lane);
  }
  destination.lanes = static_cast<std::uint32_t>(lanes);
  destination.ordering = fmt::format("{} lanes by {}", lanes, node.find("order_by")->text);
}

/// Tells a source or destination whether its channel is `enabled`, and so needs the files that it would run with.
Options with_enabled(Options own, bool enabled) {
  own.set("enabled", enabled);
  return own;
}

DestinationDefinition read_destination(Reader& reader, const Registry& registry, const Node& key, Node node,
                                       bool channel_enabled) {
  node.place = key.place;
  DestinationDefinition destination;
  destination.name = key.text;
  const Reader::Watch watch(reader);
  reader.attempt(key, [&] { check_name(key.text); });
  const Options options = reader.options(node, destination_options(), component_names(registry.destinations));
  reader.component(node, "destination", registry.destinations, destination_options(),
                   [&](const DestinationComponent& component, const Options& own) {
                     destination.factory = component.make(with_enabled(own, channel_enabled));
                   });
  if (watch.clean()) {
    destination.enabled = options.get<bool>("enabled");
    destination.paused = options.get<std::string>("start") == "paused";
    destination.steps = options.find<Steps>("steps").value_or(Steps());
    reader.attempt(node, [&] { destination.policy = policy_of(options, destination.factory.codes); });
    reader.attempt(node, [&] { set_ordering(destination, options, node); });
    if (options.has("response")) {
      reader.attempt(
          node, [&] { destination.response = response_of(options.get<Options>("response"), destination.factory); });
    }
  }
  return destination;
}

/// The name of the format of a channel that names none. Throws Fault.
std::string format_for(const SourceFactory& source, const Registry& registry) {
  for (const FormatComponent& format : registry.formats) {
    if (format.spec.name == source.format || std::ranges::count(format.extensions, ascii_lower(source.format)) > 0) {
      return format.spec.name;
    }
  }
  throw Fault("this source does not say what format its messages have",
              fmt::format("add `format:` beside `source:`, with one of: {}",
                          fmt::join(component_names(registry.formats), ", ")));
}

ChannelDefinition read_channel(Reader& reader, const Registry& registry, const Node& node, const std::string& file_name,
                               const Zone& zone) {
  const Reader::Watch watch(reader);
  const Options options = reader.options(node, channel_options(), free_keys(node));
  ChannelDefinition channel;
  channel.name = options.find<std::string>("name").value_or(file_name);
  channel.enabled = options.find<bool>("enabled").value_or(true);
  channel.paused = options.find<std::string>("start") == "paused";
  channel.charsets = {options.find<Charset>("charset"), options.find<Charset>("default_charset")};
  channel.zone = options.find<Zone>("time_zone").value_or(zone);
  channel.steps = options.find<Steps>("steps").value_or(Steps());
  reader.attempt(node, [&] { check_name(channel.name); });
  channel.format = options.find<FormatPtr>("format").value_or(nullptr);
  if (const Node* source = node.find("source")) {
    reader.options(*source, {}, component_names(registry.sources));
    reader.component(
        *source, "source", registry.sources, {}, [&](const SourceComponent& component, const Options& own) {
          channel.source = component.make(with_enabled(own, channel.enabled));
          if (node.find("format") == nullptr) {
            channel.format = reader.format({.place = source->place, .text = format_for(channel.source, registry)});
          }
        });
  }
  if (const Node* destinations = node.find("destinations")) {
    if (!destinations->is_map() && !destinations->blank) {
      reader.report(destinations->place, "expected destinations by name",
                    "write `NAME:` and under it the destination, without `-`");
    }
    for (std::size_t i = 0; i < destinations->keys.size(); ++i) {
      channel.destinations.push_back(
          read_destination(reader, registry, destinations->keys[i], destinations->items[i], channel.enabled));
    }
  }
  if (options.has("reply") && watch.clean()) {
    reader.attempt(*node.find("reply"), [&] { channel.reply = reply_of(options.get<Options>("reply"), channel); });
  }
  for (const FormatComponent& format : registry.formats) {
    if (format.plain) {
      channel.plain_formats.emplace(format.spec.name, format.plain);
    }
  }
  reader.check_variables();
  channel.named_steps = reader.named_steps();
  channel.formats = reader.formats();
  return channel;
}

/// A file belongs to the folder above `channels/` if it stands in one, and otherwise to its own.
fs::path root_of(const fs::path& path) {
  std::error_code error;
  if (!fs::exists(path, error)) {
    throw Fault(fmt::format("cannot read {}: {}", path.string(), error ? error.message() : "no such file or folder"));
  }
  if (fs::is_directory(path)) {
    return path;
  }
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  return fs::absolute(path).lexically_normal().parent_path().filename() == "channels"
             ? (folder / "..").lexically_normal()
             : folder;
}

std::map<std::string, fs::path> channel_files(const fs::path& path, const Workspace& workspace) {
  if (is_test_file(path)) {
    throw Fault(path.string() + " holds tests, not a channel", "run it with `levity test`");
  }
  if (!fs::is_directory(path)) {
    return {{path.stem().string(), path}};
  }
  auto files = workspace.yaml_files("channels");
  std::erase_if(files, [](const auto& file) { return is_test_file(file.second); });
  if (files.empty()) {
    throw Fault(fmt::format("there are no channels in {}", (path / "channels").string()),
                "a channel is a file there whose name ends in .yaml");
  }
  return files;
}

/// The channel's file with the longest name that the test file's starts with, up to a dot.
fs::path channel_of(const fs::path& test, const std::map<std::string, fs::path>& files) {
  for (fs::path name = test.stem(); name.has_extension();) {
    name = name.stem();
    if (const auto found = files.find(name); found != files.end() && !is_test_file(found->second)) {
      return found->second;
    }
  }
  return {};
}

/// One channel alone, as in a test, needs the variables and secrets of only those resources that it uses.
Options read_settings(const Node& settings, const LoadRequest& request, const Registry& registry,
                      Workspace& workspace) {
  workspace.settings = settings;
  Reader reader(registry, workspace);
  if (fs::is_directory(request.path)) {
    reader.check_resources();
  }
  std::vector<std::string> others = free_keys(settings);
  std::ranges::copy(component_names(registry.resources), std::back_inserter(others));
  return reader.options(settings, engine_options(), others);
}

}  // namespace

bool is_test_file(const fs::path& path) {
  return ascii_lower(path.stem().extension().string()) == ".test" && !fs::is_directory(path);
}

std::vector<TestFile> find_tests(const fs::path& path) {
  const fs::path root = root_of(path);
  const bool whole = fs::is_directory(path);
  const auto files = yaml_files_in(whole ? root / "channels" : path.parent_path() / ".");
  std::vector<TestFile> tests;
  for (const auto& [name, file] : files) {
    const fs::path channel = channel_of(file, files);
    const bool wanted = whole || file.filename() == path.filename() || channel.filename() == path.filename();
    if (wanted && is_test_file(file)) {
      tests.push_back({file.lexically_normal(), channel.lexically_normal()});
    }
  }
  return tests;
}

Workspace open_workspace(const LoadRequest& request, Diagnostics& diagnostics) {
  Workspace workspace(root_of(request.path), request.process, diagnostics);
  workspace.stand_ins = request.stand_ins;
  if (!request.environment.empty()) {
    workspace.use_environment(request.environment);
  }
  return workspace;
}

Configuration load(const LoadRequest& request, const Registry& registry, Diagnostics& diagnostics) {
  Workspace workspace = open_workspace(request, diagnostics);
  const Node nothing{.place = {std::make_shared<const SourceFile>()}, .blank = true};
  const auto top_files = workspace.yaml_files(".");
  const Node settings =
      top_files.contains("levity") ? workspace.read_yaml(top_files.at("levity")).value_or(nothing) : nothing;
  const Options options = read_settings(settings, request, registry, workspace);
  Configuration configuration{request.environment,
                              (workspace.root() / options.find<std::string>("data").value_or("")).lexically_normal(),
                              options.find<std::size_t>("disk_reserve"),
                              options.find<Duration>("stop_timeout").value_or(Duration()),
                              {}};

  const Zone zone = options.find<Zone>("time_zone").value_or(request.stand_ins ? request.stand_ins->zone : Zone());
  const Node* zone_name = settings.find("time_zone");
  Wiring wiring(diagnostics);
  for (const auto& [name, path] : channel_files(request.path, workspace)) {
    workspace.version = checksum(zone_name == nullptr ? "" : zone_name->text);
    const std::optional<Node> node = workspace.read_yaml(path);
    if (!node) {
      continue;
    }
    Reader reader(registry, workspace);
    ChannelDefinition channel = read_channel(reader, registry, *node, name, zone);
    channel.version = workspace.version;
    if (std::ranges::count(configuration.channels, channel.name, &ChannelDefinition::name) > 0) {
      reader.report((node->find("name") != nullptr ? *node->find("name") : *node).place,
                    fmt::format("another channel is named `{}`", channel.name));
    }
    wiring.add(channel, *node);
    configuration.channels.push_back(std::move(channel));
  }
  wiring.check(fs::is_directory(request.path));
  return configuration;
}

}  // namespace levity::config
