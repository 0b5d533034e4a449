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

#include "engine/fault.hpp"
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
  /// For a request whose sender waits. No part of it may be sent after this, and no wait goes past it.
  std::optional<Deadline> deadline = {};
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
  /// The name of the reply's format, if that is known. With it, the reply can answer a request or go to a channel.
  std::string reply_format = {};
  /// What came with the reply, such as headers. Steps that run on the reply read it as `meta`. It is content.
  TextPairs reply_meta = {};
  /// The receiver asks for this pause before the next try.
  Duration retry_after = {};
  /// It counts as delivered, but a refusal may still come; see DestinationContext::refused_late.
  bool provisional = false;
};

/// A message for another channel.
struct Forwarded {
  Bytes content;
  /// As Document::format gives it.
  std::string format;
  const Received& parent;
  /// As Outgoing::key. What has a key that was stored before is not stored again.
  std::uint64_t key = 0;
  TextPairs meta = {};
  /// If there is one, it is stored as rejected, and goes no further.
  std::optional<Fault> fault = {};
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
  /// Takes back a provisional delivery, by its key. Returns false if that is too long ago.
  std::function<bool(std::uint64_t key, Report refusal)> refused_late = {};
  /// Stores messages in another channel, and returns once they are synced. Throws TryLater, or Fault if the first does
  /// not suit that channel. Returns how many of them it took.
  std::function<std::size_t(const std::string& channel, std::span<const Forwarded>)> forward = {};
  /// Whether anything reads the content of replies, beyond keeping them.
  bool wants_replies = false;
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

  /// The lane has sent its last message. It may wait briefly for what the receiver has still to say.
  virtual void finish() {}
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
  /// Whether its reports carry replies that can answer a request or go to a channel.
  bool responds = false;
  /// The channel that it sends to, if any.
  std::string feeds = {};
};

}  // namespace levity
