#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/store/records.hpp"

namespace levity {

/// A lane's note of how far it has come, made far more cheaply than a commit. It survives the death of the process,
/// and perhaps not a loss of power. It passes only over what needs no record to be right: a refusal is synced first.
class Position {
 public:
  virtual ~Position() = default;

  /// Whether this part had been dealt with when the last process ended.
  virtual bool passed(Sequence sequence, const Part& part) const = 0;
  virtual void advance(Sequence sequence, const Part& part) = 0;

  /// Brackets the running of steps. Returns how many processes have died within steps for this sequence.
  virtual int enter_steps(Sequence sequence) = 0;
  virtual void leave_steps() = 0;
};

enum class Extent : std::uint8_t { kHeadOfEachLane, kAllWaiting };

struct LaneBacklog {
  std::uint32_t lane = 0;
  Sequence last = 0;
};

/// Durable messages, queues and state. An open store is its data's only owner, and no other can write to that data.
///
/// `append` belongs to the sources' thread; any thread may call the rest. All that is appended and recorded is
/// stored in the order of the calls, so after a crash the store holds a prefix of them.
class Store {
 public:
  /// `messages` are the arrivals with their ids. It is empty unless the receipt says stored.
  using Stored = std::function<void(const Receipt& receipt, const std::vector<ReceivedPtr>& messages)>;

  virtual ~Store() = default;

  /// Differs between stores.
  virtual std::uint64_t epoch() const = 0;

  /// Issues each message a ticket in lane 0 of its channel. `done` is called later, on the same thread, once they
  /// are synced to disk together with whatever else was appended meanwhile.
  virtual void append(Admission admission, Stored done) = 0;

  /// Commits within 50 ms. A failing disk delays this and loses none of it. Blocks while too much is uncommitted.
  virtual void record(Progress progress, const std::stop_token& stop) = 0;

  /// Waits until all that was appended or recorded is committed. Returns false if `stop` came first.
  virtual bool sync(const std::stop_token& stop) = 0;

  /// The first few committed jobs with `after` < sequence <= `through`. These two throw TryLater.
  virtual std::vector<Job> read(LaneKey lane, Sequence after, Sequence through) = 0;
  /// Sees recorded state at once.
  virtual std::optional<std::string> recall(QueueId queue, const std::string& key) = 0;

  /// A position left under another configuration is not believed.
  virtual std::unique_ptr<Position> position(LaneKey lane, ConfigVersion config) = 0;

  /// The rest act on what is committed, and are for times when nothing is appended and no lane is running.
  virtual MessageId last_message() = 0;
  virtual std::vector<Queue> queues() = 0;
  /// Gives those with no id one. A destination's queue that closes keeps all that it waits for: what is still with
  /// its channel gets tickets in the lane just below `first_lane`, which must be empty and later than all others.
  virtual void save(std::vector<Queue>& queues) = 0;
  /// The lanes that have tickets.
  virtual std::vector<LaneBacklog> backlog(QueueId queue) = 0;
  /// Its tickets, and for an open destination those that are still with its channel.
  virtual std::uint64_t waiting(const Queue& queue) = 0;

  /// Each of these returns how many messages it acted on.
  virtual std::uint64_t set_aside(const Queue& queue, Extent extent) = 0;
  virtual std::uint64_t retry_set_aside(const Queue& queue) = 0;
  /// Gives a destination's queue, or a channel's with those of its destinations, another name.
  virtual void rename(const Queue& queue, const std::string& name) = 0;
};

}  // namespace levity
