#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>

#include "parsers/hl7/ack.hpp"

namespace levity::mllp {

/// The messages on one connection that count as delivered without AA: after CA, or after silence. An ACK may still
/// follow for each. It must not count for a later message, and if it is a refusal, it takes the delivery back.
class Unconfirmed {
 public:
  /// Many receivers never send that ACK, so the oldest are forgotten.
  static constexpr std::size_t kMost = 10'000;

  struct Sent {
    std::string control_id;
    /// As Outgoing::key.
    std::uint64_t key = 0;
    /// CA has come for it.
    bool committed = false;
    /// Its header asks for an application ACK even if all is well.
    bool due = false;
  };

  void add(Sent sent);
  /// Strikes off and gives the one that an ACK is about, if any. `in_hand` is the control id of a message that awaits
  /// its first ACK, or nullptr.
  std::optional<Sent> settle(const hl7::Ack& ack, const std::string* in_hand);

  bool holds(const std::string& control_id) const { return counts_.contains(control_id); }
  /// For an id that is used again: what comes now is more likely about the new message.
  void forget_unless_due(const std::string& control_id);

  bool empty() const { return sent_.empty(); }
  /// Whether the last that is left has had CA.
  bool ends_committed() const { return !sent_.empty() && sent_.back().committed; }

 private:
  Sent take(const std::deque<Sent>::iterator& place);

  std::deque<Sent> sent_;
  std::unordered_map<std::string, std::size_t> counts_;
};

}  // namespace levity::mllp
