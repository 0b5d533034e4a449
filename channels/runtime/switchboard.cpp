#include "channels/runtime/switchboard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <future>
#include <iterator>

#include "engine/support/hash.hpp"

namespace levity {
namespace {

constexpr const char* kFromKey = "from";

bool suits(const Forwarded& message, const Format& format) {
  return message.fault || message.format == format.name() || format.name() == "text" || format.name() == "bytes";
}

/// It is kept for as long as the parent waits anywhere. Edited steps may give other content the same key.
Bookmark bookmark_of(const std::string& queue, const Forwarded& message) {
  const std::uint64_t identity = checksum(*message.content, checksum(queue, message.key));
  return {fmt::format("{} {:x}", message.parent.id, identity), "", message.parent.time + std::chrono::seconds(1)};
}

Arrival arrival_of(const std::string& queue, const Forwarded& message) {
  Arrival arrival{message.content, {{kParentKey, std::to_string(message.parent.id)}, {kFromKey, queue}}};
  std::ranges::copy_if(message.meta, std::back_inserter(arrival.meta), [](const auto& entry) {
    return entry.first != kParentKey && entry.first != kFromKey && entry.first != kRequestKey;
  });
  if (message.fault) {
    arrival.kind = Arrival::Kind::kRejected;
    arrival.cause = message.fault->cause();
    arrival.detail = message.fault->detail();
  }
  return arrival;
}

}  // namespace

void Switchboard::check(const Configuration& configuration) {
  const auto& channels = configuration.channels;
  for (const ChannelDefinition& channel : channels) {
    for (const DestinationDefinition& destination : channel.destinations) {
      for (const std::string& target :
           {destination.factory.feeds, destination.response ? destination.response->channel : ""}) {
        if (!target.empty() && std::ranges::count(channels, target, &ChannelDefinition::name) == 0) {
          throw Fault(
              fmt::format("{} sends to the channel `{}`, which is not loaded", channel.queue_of(destination), target),
              "run the configuration's whole folder");
        }
      }
    }
  }
}

void Switchboard::require(const std::string& channel) const {
  if (!lines_.contains(channel)) {
    throw TryLater(fmt::format("the channel `{}` is not enabled", channel));
  }
}

std::size_t Switchboard::forward(const std::string& queue, const std::string& channel,
                                 std::span<const Forwarded> messages) {
  require(channel);
  const Line& line = lines_.at(channel);
  const Format& format = *line.channel.format;
  const auto unsuited = std::ranges::find_if(messages, [&](const Forwarded& each) { return !suits(each, format); });
  if (unsuited == messages.begin()) {
    throw Fault(fmt::format("the message is {}, and the channel `{}` takes {}; give it that `format`, or add `convert`",
                            unsuited->format, channel, format.name()));
  }
  std::vector<Bookmark> bookmarks;
  std::vector<Arrival> arrivals;
  for (const Forwarded& message : std::span(messages.begin(), unsuited)) {
    if (Bookmark bookmark = bookmark_of(queue, message); !line.intake.recall(bookmark.key)) {
      bookmarks.push_back(std::move(bookmark));
      arrivals.push_back(arrival_of(queue, message));
    }
  }
  if (!arrivals.empty()) {
    store(line.intake, std::move(bookmarks), std::move(arrivals));
  }
  return static_cast<std::size_t>(unsuited - messages.begin());
}

void Switchboard::store(Intake& intake, std::vector<Bookmark> bookmarks, std::vector<Arrival> arrivals) {
  const auto stored = std::make_shared<std::promise<Receipt>>();
  std::future<Receipt> outcome = stored->get_future();
  boost::asio::post(io_, [&intake, stored, bookmarks = std::move(bookmarks), arrivals = std::move(arrivals)]() mutable {
    intake.submit_with(bookmarks, std::move(arrivals),
                       [stored](const Receipt& receipt) { stored->set_value(receipt); });
  });
  if (const Receipt receipt = outcome.get(); !receipt.stored) {
    throw TryLater("cannot store in the other channel: " + receipt.cause);
  }
}

}  // namespace levity
