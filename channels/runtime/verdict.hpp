#pragma once

#include <cstdint>
#include <string_view>

#include "channels/definition.hpp"

namespace levity {

/// What a lane does next with the message at its head.
struct Verdict {
  enum class Next : std::uint8_t {
    kDelivered,
    /// Try again after `delay`.
    kRetry,
    /// Back off and try again, without limit.
    kWait,
    /// The same, because the receiver is sick.
    kWaitForSick,
    kSetAside,
    /// Set aside because the tries are used up. Enough of these in a row mean a sick receiver.
    kGiveUp,
  };

  Next next = Next::kDelivered;
  /// The attempt counts against the message's tries.
  bool refusal = false;
  Duration delay = {};
};

/// Whether `named` is that code, or its class, as 4xx is that of the status 404.
bool covers(std::string_view named, std::string_view code);

/// `refusals` is how often this message was refused before, and `given_up` how many in a row were given up on.
Verdict judge(const RetryPolicy& policy, const Report& report, std::size_t refusals, std::size_t given_up);

}  // namespace levity
