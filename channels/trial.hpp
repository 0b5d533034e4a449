#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "channels/definition.hpp"

namespace levity {

/// How a message, or one part of it, comes out of a list of steps.
struct Ending {
  enum class Kind : std::uint8_t { kDelivered, kFiltered, kFailed };

  Kind kind = Kind::kDelivered;
  /// The step that filtered it, or why it failed. This is content.
  std::string cause = {};
  /// If it is delivered.
  Message message = {};
};

/// What steps make of a response or of a request's answer, and the origin that they have read.
struct Sequel {
  ReceivedPtr origin;
  std::vector<Ending> endings;
};

/// Runs a channel as its lanes do, but with no store, and sends nothing. Steps remember from one message to the next
/// for as long as the trial lives. Each run gives at least one ending. TryLater passes through.
class Trial {
 public:
  explicit Trial(const ChannelDefinition& channel) : channel_(channel) {}

  /// Its endings are all deliveries, or else there is only one.
  std::vector<Ending> run_channel(const Received& origin, Observer& observer);

  /// `inputs` are the deliveries of `run_channel`.
  std::vector<Ending> run_destination(const DestinationDefinition& destination, const Received& origin,
                                      const std::vector<Ending>& inputs, Observer& observer);

  /// The channel's `reply`. `inputs` are the deliveries of its destination, which gives `report`; or if no destination
  /// answers, those of `run_channel`. The origin's meta has the answer's `status` and headers.
  Sequel run_reply(const Received& origin, const std::vector<Ending>& inputs, const Report& report, Observer& observer);

  /// A destination's `response`, when it has been sent `sent` and gives `report`.
  Sequel run_response(const ResponseRules& rules, const Received& origin, const Message& sent, const Report& report,
                      Observer& observer);

 private:
  const ChannelDefinition& channel_;
  /// By destination, and under no name for the channel.
  std::map<std::string, std::map<std::string, std::string>> remembered_;
};

}  // namespace levity
