#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "engine/run.hpp"
#include "engine/support/log.hpp"

namespace levity {

/// A message to send, and the context in which the destination's templates are read.
struct Outgoing {
  Bytes content;
  Context context;
  /// The same at each try and after a restart, and different for every other part of any message. By this a
  /// destination can know a repeat.
  std::uint64_t key = 0;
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
  Clock clock = system_time;
  /// Where the destination may keep files. It lies in the data folder, follows a renaming, and may not exist yet.
  std::string folder = {};
  /// Tells this lane from the others that use the folder, and whether any of those runs at the same time.
  std::uint32_t lane = 0;
  bool parallel = false;
  /// Waits until no message that was reported as delivered can come again. Returns false if stopping came first.
  std::function<bool()> commit_reports = {};
};

/// A file of this name in a destination's folder says that it holds messages which it has reported as delivered and
/// not passed on yet.
constexpr std::string_view kHoldingMark = "holding";

/// Sends messages out for one lane, on that lane's thread. It may block, but every wait has a deadline.
class Destination {
 public:
  virtual ~Destination() = default;

  /// The most messages that `deliver` takes at once.
  virtual std::size_t batch_size() const { return 1; }

  /// Sends in order and reports on a prefix of `batch`: at least one message, and none after the first that was not
  /// delivered. "Delivered" means that the receiver has it durably.
  virtual std::vector<Report> deliver(std::span<const Outgoing> batch) = 0;

  /// When it next has work of its own, by the context's clock. The lane calls `wake` then, whether or not messages
  /// come. If that throws, the lane backs off and calls it again before it sends any more.
  virtual std::optional<Time> due() const { return std::nullopt; }
  virtual void wake() {}
};

/// A destination as configured. Each lane opens its own.
struct DestinationFactory {
  std::function<std::unique_ptr<Destination>(const DestinationContext&)> open;
  /// The codes that its reports can carry.
  std::vector<std::string> codes = {};
  /// Why it cannot run as several lanes; empty if it can.
  std::string single_lane = {};
  /// Whether it passes on what its folder holds; see kHoldingMark.
  bool holds_messages = false;
};

}  // namespace levity
