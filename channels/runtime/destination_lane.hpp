#pragma once

#include <deque>
#include <list>
#include <memory>

#include "channels/pipeline.hpp"
#include "channels/runtime/lane.hpp"
#include "channels/runtime/provisional.hpp"
#include "channels/runtime/sender.hpp"

namespace levity {

/// Runs a destination's steps on each message, sends what they give, and records what came of it.
class DestinationLane final : public Lane {
 public:
  DestinationLane(Services& services, const ChannelDefinition& channel, QueueId channel_queue,
                  const DestinationDefinition& destination, LaneKey key, Sequence stored_through);

 private:
  /// One part of a ticket. It is still to be sent while its status is "waiting".
  struct Item {
    ReceivedPtr origin;
    Outcome outcome;
    Message message = {};
    /// Recorded along with it. The last part of a ticket finishes the ticket.
    Progress also = {};
  };

  bool work() override;
  std::optional<Duration> patience() const override;
  void finish() override;
  /// Lets the destination do its own work, if that is due. Throws TryLater.
  void wake_destination();
  /// A pause during which the destination is still woken.
  void rest(Duration delay);

  /// Takes work from the inbox until there are items for a batch.
  void gather();
  /// A retry leaves out the parts that were delivered, perhaps by the ticket just before it. Returns false if that
  /// cannot be known yet.
  bool refresh_history(Job& job);
  std::vector<const StateEntry*> unrecorded_state() const;
  /// Turns the work into items, leaving out the parts that are done already.
  void expand(Work& work);
  std::vector<Item> run_steps(Work& work, QueueMemory& memory);
  void add_parts(const Job& job, Message input, Part part, std::vector<Item>& items, QueueMemory& memory);

  /// Writes out the bytes of an item. Returns false, and sets it aside, if that fails.
  bool serialise(Item& item);
  void send();
  /// The first items that are to be sent. `runs` keeps what their contexts refer to.
  std::vector<Outgoing> next_batch(std::list<Run>& runs);
  /// Deals with the head by its report. Returns whether the lane may go on to the next.
  bool conclude(const Outgoing& sent, Report report);
  /// See DestinationContext::refused_late.
  bool take_back(std::uint64_t sent_key, Report refusal);
  /// Returns whether the head is dealt with.
  bool take_report(Report report);
  /// Returns false if the lane must go no further, because it is stopping.
  bool settle_head();
  void count_given_up(std::size_t count);

  QueueId channel_queue_;
  const DestinationDefinition& definition_;
  Sender sender_;
  Provisional provisional_;
  std::optional<Work> current_;
  std::deque<Item> items_;
  std::string given_up_key_;
  std::size_t given_up_;
  bool reported_sick_ = false;
};

}  // namespace levity
