#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/registry.hpp"
#include "engine/store/records.hpp"
#include "engine/support/pattern.hpp"

/// A configuration as loaded: checked and compiled, with nothing opened or started.
namespace levity {

enum class Action : std::uint8_t {
  /// A bounded number of times, and then set aside.
  kRetry,
  kSetAside,
  /// Try the same message without limit.
  kHold,
  kAccept,
};

struct ReplyRule {
  /// Empty for any refusal.
  std::vector<std::string> codes;
  std::optional<Pattern> text;
  Action action = Action::kRetry;
};

struct RetryPolicy {
  std::vector<ReplyRule> rules = {};
  std::size_t tries = 0;
  Duration first_delay = {};
  /// After this many set aside in a row, the receiver is taken to be sick. Zero for never.
  std::size_t sick_after = 0;
};

/// What is made of a destination's response.
struct ResponseRules {
  /// In place of the one that the destination reports.
  FormatPtr format;
  Steps steps;
};

struct ResponseRoute {
  std::string channel;
  ResponseRules rules;
};

/// How a channel answers requests.
struct ReplyDefinition {
  /// The destination whose response is the answer. If empty, the answer is made of the request itself.
  std::string from;
  ResponseRules rules;
  std::optional<Template> status;
  NamedTemplates headers;
  Duration timeout = {};
  std::size_t concurrency = 1;
};

struct DestinationDefinition {
  std::string name;
  bool enabled = true;
  bool paused = false;
  Steps steps;
  DestinationFactory factory;
  RetryPolicy policy;
  std::optional<Expression> order_by;
  std::uint32_t lanes = 1;
  /// Changes when `order_by` or `lanes` does.
  std::string ordering;
  std::optional<ResponseRoute> response;
};

/// What holds for the steps, one or more, that have a `name:`.
struct NamedStep {
  bool inside_each = false;
};
using NamedSteps = std::map<std::string, NamedStep>;

struct ChannelDefinition {
  std::string name;
  bool enabled = true;
  bool paused = false;
  ConfigVersion version = 0;
  SourceFactory source;
  FormatPtr format;
  CharsetRules charsets;
  Zone zone;
  Steps steps;
  std::vector<DestinationDefinition> destinations;
  std::optional<ReplyDefinition> reply;
  NamedSteps named_steps;
  /// Every format that it names, with its options, in order.
  std::vector<FormatPtr> formats;
  /// Every format that needs no options, by name, for responses.
  std::map<std::string, FormatPtr> plain_formats;

  bool answers_from(const DestinationDefinition& destination) const { return reply && reply->from == destination.name; }
  std::string queue_of(const DestinationDefinition& destination) const { return name + '/' + destination.name; }
};

struct Configuration {
  std::string environment;
  std::filesystem::path data;
  std::optional<std::size_t> disk_reserve;
  Duration stop_timeout = {};
  std::vector<ChannelDefinition> channels;
};

}  // namespace levity
