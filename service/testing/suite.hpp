#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "channels/config/loader.hpp"
#include "channels/trial.hpp"

/// A test file as loaded: checked and compiled.
namespace levity::cli {

/// One or more messages, given in the test or in a file.
struct Content {
  config::Place place = {};
  /// Empty for text.
  std::string file = {};
  /// Text is UTF-8 here, and has `charset` once it is used.
  std::string bytes = {};
  std::optional<Charset> charset = {};

  /// Throws Fault if the character set lacks a character of the text.
  std::string encoded(const Charset& by_default) const;
};

struct TestInput {
  Content content;
  std::map<std::string, std::string> meta;
  Duration after;
};

struct Mock {
  std::optional<Expression> when;
  std::vector<Assignment> assignments;
  std::optional<std::string> failure;
  bool drops = false;
};

struct ExpectedField {
  std::string source;
  Expression expression;
  config::Node value;
};

/// What holds for `count` messages in a row.
struct Expectation {
  config::Place place;
  Ending::Kind kind = Ending::Kind::kDelivered;
  std::size_t count = 1;
  std::string cause = {};
  std::vector<ExpectedField> fields = {};
  std::optional<Content> output = {};
  std::vector<PathPtr> ignored = {};
};

/// All that is expected in one place.
struct Target {
  config::Place place;
  /// Empty for what the channel's own steps give.
  std::string destination;
  std::vector<Expectation> expectations;
};

/// The names under which a test expects the answer to a request, and what is made of a destination's response.
constexpr const char* kReplyKey = "reply";
inline std::string response_key(const DestinationDefinition& destination) { return destination.name + "/response"; }
/// Those that apply to a channel, after the names of its destinations.
std::vector<std::string> places_in(const ChannelDefinition& channel);

struct Case {
  config::Place place;
  std::string name;
  Time now = {};
  MessageId first_id = 1;
  std::vector<TestInput> inputs = {};
  /// By the name of the step.
  std::map<std::string, std::vector<Mock>> mocks = {};
  /// What destinations respond to each message.
  std::optional<Report> response = {};
  std::vector<Target> targets = {};
};

struct Suite {
  /// Loaded with the test file's stand-ins.
  ChannelDefinition channel;
  std::vector<Case> cases;
};

/// The result may be run only if no error was added to `diagnostics`. Throws Fault as config::load does.
Suite read_suite(const config::TestFile& file, config::LoadRequest request, const Registry& registry,
                 config::Diagnostics& diagnostics);

}  // namespace levity::cli
