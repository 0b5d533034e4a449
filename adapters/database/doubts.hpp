#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "engine/destination.hpp"
#include "engine/support/file.hpp"

namespace levity::database {

/// The messages of one lane that may have been committed without the lane knowing. Their statements had succeeded, so a
/// key that is now taken was taken by themselves, unless the commit failed and another writer has taken it since.
///
/// They are noted in a file before each commit. It is not synced, so it survives `kill -9` and perhaps not loss of
/// power. All calls throw TryLater.
class Doubts {
 public:
  explicit Doubts(const DestinationContext& context);

  /// A delivery starts with this message. If it is not in doubt, the lane has passed all that were.
  void start_at(const Outgoing& first);
  /// These are about to be committed, in place of any named earlier in this delivery.
  void stake(std::span<const Outgoing> messages);
  /// Whether an earlier delivery may have committed it.
  bool holds(const Outgoing& message) const { return earlier_.contains(message.key); }
  /// This has now been written. If it was in doubt, that commit had failed, and so none of the others is in doubt.
  void written(const Outgoing& message);

 private:
  File file_;
  std::set<std::uint64_t> earlier_;
  std::vector<std::uint64_t> staked_;
};

}  // namespace levity::database
