#include "channels/config/replies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "engine/support/http_status.hpp"
#include "engine/support/text.hpp"

namespace levity::config {
namespace {

constexpr std::size_t kMostAtOnce = 256;

ResponseRules rules_of(const Options& options) {
  return {options.find<FormatPtr>("format").value_or(nullptr), options.find<Steps>("steps").value_or(Steps())};
}

void check_answerer(const std::string& name, const std::vector<DestinationDefinition>& destinations) {
  const auto found = std::ranges::find(destinations, name, &DestinationDefinition::name);
  if (found == destinations.end()) {
    std::vector<std::string> names;
    std::ranges::transform(destinations, std::back_inserter(names), &DestinationDefinition::name);
    throw OptionFault("from", fmt::format("there is no destination `{}`", name),
                      names.empty() ? "" : suggest(name, names));
  }
  if (!found->factory.responds) {
    throw OptionFault("from", fmt::format("the destination `{}` gets no response to answer with", name),
                      "without `from`, `steps` make the answer");
  }
  if (!found->factory.single_lane.empty()) {
    throw OptionFault("from",
                      fmt::format("the destination `{}` cannot take requests: {}", name, found->factory.single_lane));
  }
  if (found->order_by) {
    throw OptionFault("from", "requests do not wait in lanes, so `order_by` does not apply to their destination",
                      "for several at a time, set `concurrency` here");
  }
}

}  // namespace

ReplyDefinition reply_of(const Options& reply, const ChannelDefinition& channel) {
  ReplyDefinition definition{reply.find<std::string>("from").value_or(""),
                             rules_of(reply),
                             reply.find<Template>("status"),
                             reply.find<NamedTemplates>("headers").value_or(NamedTemplates()),
                             reply.get<Duration>("timeout"),
                             reply.get<std::size_t>("concurrency")};
  if (!channel.source.can_answer) {
    throw OptionFault("", "this channel's source, with the options that it has, gives no answers");
  }
  if (std::ranges::count(channel.destinations, "reply", &DestinationDefinition::name) > 0) {
    throw OptionFault("", "in a channel with `reply:`, no destination can be named `reply`");
  }
  if (definition.concurrency < 1 || definition.concurrency > kMostAtOnce) {
    throw OptionFault("concurrency", "there can be 1 to 256 requests at a time");
  }
  if (definition.timeout == Duration()) {
    throw OptionFault("timeout", "no request could be answered in no time");
  }
  if (const std::string* status = definition.status ? definition.status->constant() : nullptr;
      status != nullptr && !http_status(*status)) {
    throw OptionFault("status", "a status is a number from 200 to 599", "to work one out, write `${...}`");
  }
  if (reply.has("from")) {
    check_answerer(definition.from, channel.destinations);
  } else if (reply.has("format")) {
    throw OptionFault("format", "`format` is that of a destination's response, and needs `from`",
                      "to answer in another format, add the step `convert` or `build`");
  }
  return definition;
}

ResponseRoute response_of(const Options& response, const DestinationFactory& destination) {
  if (!destination.responds) {
    throw OptionFault("response", "this destination, with the options that it has, gets no response");
  }
  return {response.get<std::string>("channel"), rules_of(response)};
}

}  // namespace levity::config
