#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/run.hpp"
#include "engine/support/log.hpp"

namespace levity {

/// A message to send, and the context in which the destination's templates are read.
struct Outgoing {
  Bytes content;
  Context context;
};

/// What happened to one message. The lane decides what follows.
struct Report {
  enum class Kind : std::uint8_t { kDelivered, kUnreachable, kRefused };

  Kind kind = Kind::kDelivered;
  /// One of the destination's own short codes, such as AE or timeout. `on_reply` rules match it.
  std::string code = {};
  /// Fixed wording, which may be logged.
  std::string cause = {};
  /// These two are content. They are stored with the message and never logged.
  std::string detail = {};
  std::string reply = {};
};

/// All of this outlives the destination.
struct DestinationContext {
  Log log;
  /// The engine is stopping: start nothing new, such as a connection.
  std::stop_token stopping;
  /// Its patience is over: stop waiting for a reply.
  std::stop_token abandon;
};

/// Sends messages out for one lane, on that lane's thread. It may block, but every wait has a deadline.
class Destination {
 public:
  virtual ~Destination() = default;

  /// The most messages that `deliver` takes at once.
  virtual std::size_t batch_size() const { return 1; }

  /// Sends in order and reports on a prefix of `batch`: at least one message, and none after the first that was not
  /// delivered. "Delivered" means that the receiver has it durably.
  virtual std::vector<Report> deliver(std::span<const Outgoing> batch) = 0;
};

/// A destination as configured. Each lane opens its own.
struct DestinationFactory {
  std::function<std::unique_ptr<Destination>(const DestinationContext&)> open;
  /// The codes that its reports can carry.
  std::vector<std::string> codes = {};
  /// Why it cannot run as several lanes; empty if it can.
  std::string single_lane = {};
};

}  // namespace levity
