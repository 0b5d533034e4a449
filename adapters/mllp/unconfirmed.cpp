#include "adapters/mllp/unconfirmed.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace levity::mllp {

void Unconfirmed::add(Sent sent) {
  if (sent_.size() == kMost) {
    take(sent_.begin());
  }
  ++counts_[sent.control_id];
  sent_.push_back(std::move(sent));
}

Unconfirmed::Sent Unconfirmed::take(const std::deque<Sent>::iterator& place) {
  Sent taken = std::move(*place);
  sent_.erase(place);
  if (--counts_[taken.control_id] == 0) {
    counts_.erase(taken.control_id);
  }
  return taken;
}

void Unconfirmed::forget_unless_due(const std::string& control_id) {
  const auto found = std::ranges::find(sent_.rbegin(), sent_.rend(), control_id, &Sent::control_id);
  if (found != sent_.rend() && !found->due) {
    take(std::next(found).base());
  }
}

std::optional<Unconfirmed::Sent> Unconfirmed::settle(const hl7::Ack& ack, const std::string* in_hand) {
  const bool nameless_refusal = ack.control_id.empty() && !ack.is_positive();
  if (sent_.empty() || ack.code == "CA" || (!holds(ack.control_id) && !nameless_refusal)) {
    return std::nullopt;
  }
  const bool names_the_one_in_hand = in_hand != nullptr && *in_hand == ack.control_id;
  auto found = std::ranges::find_if(sent_, [&](const Sent& sent) {
    return sent.control_id == ack.control_id && (sent.committed ? !ack.is_commit() : !names_the_one_in_hand);
  });
  // A receiver that could not read a message cannot name it either.
  if (found == sent_.end() && in_hand == nullptr && nameless_refusal) {
    found = std::prev(sent_.end());
  }
  return found == sent_.end() ? std::nullopt : std::optional(take(found));
}

}  // namespace levity::mllp
