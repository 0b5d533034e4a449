#pragma once

#include <vector>

#include "channels/definition.hpp"

namespace levity {

/// Takes one received message through a channel's steps and its destinations' steps. It needs no store, so lanes and
/// `try` give the same bytes. The steps' Fault and TryLater pass through.
class Pipeline {
 public:
  /// `epoch` tells stores apart.
  Pipeline(const ChannelDefinition& channel, const Received& origin, std::uint64_t epoch, Observer* observer = nullptr)
      : channel_(channel), origin_(origin), epoch_(epoch), observer_(observer) {}

  struct Result {
    std::vector<Message> messages;
    /// If there are none: the step that dropped the last.
    std::string dropped_by;
  };

  Result run_channel(Memory& memory) const;
  /// `input` is number `index` of what the channel's steps gave.
  Result run_destination(const DestinationDefinition& destination, Message input, std::uint32_t index,
                         Memory& memory) const;

  /// The steps of a `reply` or a `response`. `purpose` tells their generated ids from those of other steps.
  Result run_afterwards(const Steps& steps, Message input, std::string_view purpose, Memory& memory) const;
  /// The run in which the expressions of a `reply` are read.
  Run replying() const;

  /// The run in which a destination's own expressions are read for one part.
  Run sending(const DestinationDefinition& destination, const Part& part) const;

 private:
  Result run(const Steps& steps, Message input, std::uint64_t seed, Memory& memory) const;

  const ChannelDefinition& channel_;
  const Received& origin_;
  std::uint64_t epoch_;
  Observer* observer_;
};

}  // namespace levity
