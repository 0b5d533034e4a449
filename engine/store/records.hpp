#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/message.hpp"
#include "engine/source.hpp"

/// What a store keeps. docs/store.md has the format.
namespace levity {

using QueueId = std::int64_t;
/// A hash of a channel's configuration.
using ConfigVersion = std::uint64_t;
/// The order of work. It is the message's id, except on a retry of one that was set aside, which draws a new one.
using Sequence = std::uint64_t;

/// A store holds no more than this in one piece. Sources and lanes must not give it more.
constexpr std::size_t kLargestContent = 900 * kMiB;

/// The name in a message's meta of the message, in another channel, that it was made of.
constexpr const char* kParentKey = "parent";

/// A message with this name in its meta is a request. It is sent only while its sender waits, whatever the
/// configuration says by then.
constexpr const char* kRequestKey = "request";

/// About how much memory a message holds. A short row's meta outweighs its content.
inline std::size_t footprint(const Received& message) {
  std::size_t bytes =
      sizeof(Received) + message.content->size() + message.meta.capacity() * sizeof(TextPairs::value_type);
  for (const auto& [name, value] : message.meta) {
    bytes += name.size() + value.size();
  }
  return bytes;
}

/// The work of a channel ("adt") or of a destination ("adt/ehr"). It is found by name.
struct Queue {
  QueueId id = 0;
  std::string name;
  /// It takes work later than this. A queue that takes none is closed.
  std::optional<Sequence> since;
  /// How work is spread over its lanes. Those of an earlier ordering are numbered below `first_lane`.
  std::string ordering;
  std::uint32_t first_lane = 0;

  bool operator==(const Queue&) const = default;
};

struct LaneKey {
  QueueId queue = 0;
  std::uint32_t lane = 0;

  auto operator<=>(const LaneKey&) const = default;
};

/// A message that waits in a lane.
struct Ticket {
  LaneKey lane;
  Sequence sequence = 0;
  MessageId message = 0;
  /// If the channel's steps made several messages and this lane has only some: which, in order, and of how many.
  std::vector<std::uint32_t> share = {};
  std::uint32_t inputs = 0;
  /// In a channel's lane, on a retry: the one destination that it is for.
  QueueId only = 0;

  bool is_retry() const { return sequence != message; }
};

/// One of the messages that steps made of a received one: the channel's steps gave `inputs`, and the destination's
/// steps made `outputs` of this one. A count is zero where steps gave none.
struct Part {
  std::uint32_t input = 0;
  std::uint32_t inputs = 0;
  std::uint32_t output = 0;
  std::uint32_t outputs = 0;

  auto operator<=>(const Part&) const = default;
};

enum class Status : std::uint8_t {
  /// Tried, and to be tried again.
  kWaiting,
  kDelivered,
  kFiltered,
  kSetAside,
  /// Not a message.
  kRejected,
  /// It was waiting, and a later outcome stands in its place.
  kSuperseded,
  /// It was set aside, and has been queued again under a new sequence.
  kRetried,
};

/// What became of one part of a message in one queue. It replaces an earlier one with the same first four members;
/// "superseded" changes only the status of that one, and only if it is waiting.
struct Outcome {
  MessageId message = 0;
  QueueId queue = 0;
  Sequence sequence = 0;
  Part part = {};
  Status status = Status::kWaiting;
  ConfigVersion config = 0;
  std::uint32_t attempts = 0;
  std::uint32_t refusals = 0;
  Time first_tried = {};
  Time last_tried = {};
  /// What was sent. Content that is the same as what came in is not stored again. After an attempt, none stands for
  /// what the earlier outcome has.
  Bytes sent = {};
  bool sent_unchanged = false;
  std::string code = {};
  std::string cause = {};
  std::string detail = {};
  std::string reply = {};
};

/// A component's durable state, such as a dedupe key.
struct StateEntry {
  QueueId queue = 0;
  std::string key;
  std::string value;
  std::optional<Time> until = {};
};

/// Messages that a source hands to the store, with the state that must change along with them.
struct Admission {
  QueueId channel = 0;
  ConfigVersion config = 0;
  std::vector<Arrival> arrivals;
  std::vector<StateEntry> state = {};
};

/// What a lane has done. It is stored whole or not at all.
struct Progress {
  std::vector<Ticket> issued = {};
  std::vector<Ticket> finished = {};
  std::vector<Outcome> outcomes = {};
  std::vector<StateEntry> state = {};
};

/// A ticket with all that a lane needs to work on it.
struct Job {
  Ticket ticket;
  ReceivedPtr message;
  /// This queue's committed outcomes for the message when the job was read, oldest first. Delivered ones have content.
  std::vector<Outcome> earlier = {};
};

}  // namespace levity
