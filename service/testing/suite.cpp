#include "service/testing/suite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "channels/config/reader.hpp"
#include "engine/support/text.hpp"
#include "service/testing/specs.hpp"

namespace levity::cli {
namespace {

using config::Node;
using config::Reader;

/// A map of one option, where a scalar stands for that.
Node spelled_out(const Node& node, const std::string& shorthand) {
  if (node.kind != Node::Kind::kScalar || node.blank) {
    return node;
  }
  return {.kind = Node::Kind::kMap,
          .place = node.place,
          .items = {node},
          .keys = {{.place = node.place, .text = shorthand}}};
}

/// Calls `read` with one value or with each of a list, and reports its faults.
void read_each(Reader& reader, const Node* node, FunctionRef<void(const Node&)> read) {
  if (node == nullptr) {
    return;
  }
  if (node->is_list() && node->items.empty()) {
    reader.report(node->place, "this list is empty");
  }
  for (const Node& item : node->is_list() ? std::span(node->items) : std::span(node, 1)) {
    reader.attempt(item, [&] { read(item); });
  }
}

std::map<std::string, std::string> read_values(Reader& reader, const Node* map) {
  std::map<std::string, std::string> values;
  if (map != nullptr && !map->is_map() && !map->blank) {
    reader.report(map->place, "expected lines of `name: value`");
  }
  for (std::size_t i = 0; map != nullptr && i < map->keys.size(); ++i) {
    reader.attempt(map->items[i], [&] { values[map->keys[i].text] = config::scalar(map->items[i]); });
  }
  return values;
}

/// Refuses what contradicts itself, and what could never fail.
void check_sense(const Expectation& expectation, const Node& node) {
  const bool delivered = expectation.kind == Ending::Kind::kDelivered;
  const auto given = [&](const char* key) { return node.find(key) != nullptr; };
  if (node.keys.empty()) {
    throw Fault("this expects nothing", "give a status, `fields` or `output`");
  }
  for (const char* key : {"fields", "output"}) {
    if (given(key) && (!delivered || expectation.count == 0)) {
      throw OptionFault(key, fmt::format("`{}` needs a message that is delivered", key));
    }
  }
  if (given("cause") && (delivered || expectation.count == 0)) {
    throw OptionFault("cause", "`cause` needs a message that is filtered or has failed", "add `status: failed`");
  }
  if (given("cause") && expectation.cause.empty()) {
    throw OptionFault("cause", "this expects nothing", "give a piece of the cause");
  }
  if (given("ignore") && !given("output")) {
    throw OptionFault("ignore", "`ignore` needs `output`");
  }
}

/// Reads the tests of a channel that has loaded.
class CaseReader {
 public:
  CaseReader(Reader& reader, const ChannelDefinition& channel) : reader_(reader), channel_(channel) {}

  Case read(const Node& node) {
    const Options options = reader_.options(node, case_options());
    Case test{node.place, options.find<std::string>("name").value_or("")};
    if (options.has("name") && !names_.insert(test.name).second) {
      reader_.report(node.find("name")->place, "another test has this name");
    }
    reader_.attempt(node, [&] { set_clock(test, options); });
    read_each(reader_, node.find("input"), [&](const Node& item) { add_input(test, spelled_out(item, "text")); });
    read_each(reader_, node.find("mock"), [&](const Node& item) { add_mock(test, item); });
    if (const Node* response = node.find("response")) {
      set_response(test, spelled_out(*response, "text"));
    }
    if (const Node* expect = node.find("expect")) {
      add_targets(test, *node.find_key("expect"), *expect);
    }
    return test;
  }

 private:
  /// Calls `use` only if all options could be read.
  void with_options(const Node& node, const std::vector<OptionSpec>& specs, FunctionRef<void(const Options&)> use) {
    const Reader::Watch watch(reader_);
    const Options options = reader_.options(node, specs);
    if (watch.clean()) {
      reader_.attempt(node, [&] { use(options); });
    }
  }

  void set_clock(Case& test, const Options& options) const {
    test.first_id = options.find<std::size_t>("id").value_or(1);
    if (!options.has("now")) {
      return;
    }
    const auto now = Timestamp::parse(options.get<std::string>("now"), channel_.zone);
    if (!now) {
      throw OptionFault("now", "expected a time", "such as 2027-01-02T08:30:00-05:00");
    }
    test.now = now->instant();
  }

  Content content(const Node& node, const Options& options) const {
    const Node* text = node.find("text");
    if ((text == nullptr) != options.has("file")) {
      throw Fault("give exactly one of `text`, `file`");
    }
    if (text == nullptr && options.has("charset")) {
      throw OptionFault("charset", "`charset` is for `text`", "a file's bytes are taken as they are");
    }
    if (text == nullptr) {
      return {node.place, options.get<LoadedFile>("file").name, options.get<LoadedFile>("file").content};
    }
    if (std::error_code error; is_regular_file(std::filesystem::path(options.root) / config::scalar(*text), error)) {
      throw Fault("this is the name of a file, and would be taken for a message", "write `file:` before it");
    }
    return {node.place, "", text->text, options.find<Charset>("charset")};
  }

  void add_input(Case& test, const Node& node) {
    with_options(node, input_options(), [&](const Options& options) {
      TestInput input{content(node, options), read_values(reader_, node.find("meta")),
                      options.find<Duration>("after").value_or(Duration())};
      if (input.meta.contains("id") || input.meta.contains("received")) {
        throw OptionFault("meta", "meta.id and meta.received are not set here", "give the test `id:` or `now:`");
      }
      const CharsetRules& rules = channel_.charsets;
      input.content.bytes = input.content.encoded(rules.forced.value_or(rules.fallback.value_or(Charset())));
      test.inputs.push_back(std::move(input));
    });
  }

  void add_mock(Case& test, const Node& node) {
    with_options(node, mock_options(), [&](const Options& options) {
      const auto& name = options.get<std::string>("step");
      const NamedSteps& steps = channel_.named_steps;
      if (!steps.contains(name)) {
        throw OptionFault("step", fmt::format("the channel has no step named `{}`", name),
                          steps.empty() ? "give the step a `name:`" : suggest(name, keys_of(steps)));
      }
      Mock mock{options.find<Expression>("when"),
                options.find<std::vector<Assignment>>("set").value_or(std::vector<Assignment>()),
                options.find<std::string>("fail"), options.get<bool>("drop")};
      if (std::ranges::count(std::array{options.has("set"), options.has("fail"), mock.drops}, true) > 1) {
        throw Fault("give only one of `set`, `fail`, `drop`");
      }
      if (mock.drops && steps.at(name).inside_each) {
        throw OptionFault("drop", "this step stands inside `each`, where no message can be dropped");
      }
      std::vector<Mock>& mocks = test.mocks[name];
      if (!mocks.empty() && !mocks.back().when) {
        throw Fault("this mock is never used", "an earlier one for the same step has no `when`");
      }
      mocks.push_back(std::move(mock));
    });
  }

  void set_response(Case& test, const Node& node) {
    with_options(node, response_options(), [&](const Options& options) {
      const auto meta = read_values(reader_, node.find("meta"));
      test.response = {.code = options.find<std::string>("code").value_or(""),
                       .reply = content(node, options).encoded(Charset()),
                       .reply_format = std::string(options.find<FormatPtr>("format").value_or(channel_.format)->name()),
                       .reply_meta = {meta.begin(), meta.end()}};
    });
  }

  bool needs_response(const std::string& place) const {
    return place.ends_with("/response") || (place == kReplyKey && channel_.reply && !channel_.reply->from.empty());
  }

  void add_targets(Case& test, const Node& key, const Node& map) {
    std::vector<std::string> known = places_in(channel_);
    const bool shadowed = std::ranges::count(known, kChannelKey) > 0;
    known.emplace_back(kChannelKey);
    if (map.keys.empty()) {
      reader_.report(key.place,
                     map.blank || map.is_map() ? "this test expects nothing" : "expected destinations by name",
                     fmt::format("such as `expect: {{{}: delivered}}`", known.front()));
    }
    for (std::size_t i = 0; i < map.keys.size(); ++i) {
      const Node& name = map.keys[i];
      if (std::ranges::count(known, name.text) == 0) {
        reader_.report(name.place, fmt::format("the channel has no destination `{}`", name.text),
                       suggest(name.text, known));
      }
      Target target{name.place, name.text == kChannelKey && !shadowed ? "" : name.text, {}};
      read_each(reader_, &map.items[i],
                [&](const Node& item) { add_expectation(target, spelled_out(item, "status")); });
      const bool delivers = std::ranges::count(target.expectations, Ending::Kind::kDelivered, &Expectation::kind) > 0;
      if (delivers && !test.response && needs_response(name.text)) {
        reader_.report(name.place, "this is made of a destination's response", "give the test a `response:`");
      }
      test.targets.push_back(std::move(target));
    }
  }

  void add_expectation(Target& target, const Node& node) {
    with_options(node, expectation_options(), [&](const Options& options) {
      const auto status = std::ranges::find(status_names(), options.get<std::string>("status"));
      Expectation expectation{node.place, static_cast<Ending::Kind>(status - status_names().begin()),
                              options.get<std::size_t>("count"), options.find<std::string>("cause").value_or("")};
      check_sense(expectation, node);
      if (const Node* fields = node.find("fields")) {
        add_fields(expectation, *fields);
      }
      if (const Node* written = node.find("output")) {
        const Node output = spelled_out(*written, "text");
        with_options(output, content_options(), [&](const Options& own) { expectation.output = content(output, own); });
      }
      expectation.ignored = options.find<std::vector<PathPtr>>("ignore").value_or(std::vector<PathPtr>());
      for (const PathPtr& path : expectation.ignored) {
        reader_.attempt(*node.find("ignore"), [&] { path->check(Path::Use::kErase); });
      }
      target.expectations.push_back(std::move(expectation));
    });
  }

  void add_fields(Expectation& expectation, const Node& map) {
    if (map.keys.empty()) {
      reader_.report(map.place, "expected lines of `expression: value`", "such as `PID-5.1: Okafor`");
    }
    for (std::size_t i = 0; i < map.keys.size(); ++i) {
      const Node& key = map.keys[i];
      reader_.attempt(key,
                      [&] { expectation.fields.push_back({key.text, reader_.any_expression(key), map.items[i]}); });
    }
  }

  static constexpr const char* kChannelKey = "channel";

  Reader& reader_;
  const ChannelDefinition& channel_;
  std::set<std::string> names_;
};

}  // namespace

std::vector<std::string> places_in(const ChannelDefinition& channel) {
  std::vector<std::string> places;
  for (const DestinationDefinition& destination : channel.destinations) {
    places.push_back(destination.name);
    if (destination.response) {
      places.push_back(response_key(destination));
    }
  }
  if (channel.reply) {
    places.emplace_back(kReplyKey);
  }
  return places;
}

std::string Content::encoded(const Charset& by_default) const {
  const Charset used = charset.value_or(by_default);
  auto result = file.empty() ? used.encode(bytes) : bytes;
  if (!result) {
    throw Fault(fmt::format("{} lacks a character of this text", used.name()), "name another `charset`");
  }
  return std::move(*result);
}

Suite read_suite(const config::TestFile& file, config::LoadRequest request, const Registry& registry,
                 config::Diagnostics& diagnostics) {
  request.path = file.path;
  config::Workspace workspace = config::open_workspace(request, diagnostics);
  Reader reader(registry, workspace);
  const std::optional<Node> node = workspace.read_yaml(file.path);
  if (!node) {
    return {};
  }
  if (file.channel.empty()) {
    reader.report({node->place.file}, "there is no channel for these tests",
                  "NAME.test.yaml tests the channel in NAME.yaml beside it, and is never a channel itself");
    return {};
  }
  const Options options = reader.options(*node, suite_options(), config::free_keys(*node));
  config::StandIns stand_ins{read_values(reader, node->find("env")), read_values(reader, node->find("secrets"))};
  stand_ins.zone = options.find<Zone>("time_zone").value_or(stand_ins.zone);
  workspace.stand_ins = stand_ins;

  const Reader::Watch watch(reader);
  Configuration configuration =
      config::load({file.channel, request.environment, request.process, stand_ins}, registry, diagnostics);
  if (!watch.clean()) {
    return {};
  }
  Suite suite{std::move(configuration.channels.front()), {}};
  CaseReader cases(reader, suite.channel);
  read_each(reader, node->find("tests"), [&](const Node& item) { suite.cases.push_back(cases.read(item)); });
  return suite;
}

}  // namespace levity::cli
