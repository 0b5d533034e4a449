#include "adapters/mllp/unconfirmed.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace levity::mllp {

void Unconfirmed::add(Sent sent) {
  if (sent_.size() == kMost) {
    sent_.pop_front();
  }
  sent_.push_back(std::move(sent));
}

std::optional<Unconfirmed::Sent> Unconfirmed::settle(const hl7::Ack& ack, const std::string* in_hand) {
  if (sent_.empty() || ack.code == "CA") {
    return std::nullopt;
  }
  const bool names_the_one_in_hand = in_hand != nullptr && *in_hand == ack.control_id;
  auto found = std::ranges::find_if(sent_, [&](const Sent& sent) {
    return sent.control_id == ack.control_id && (sent.committed ? !ack.is_commit() : !names_the_one_in_hand);
  });
  // A receiver that could not read a message cannot name it either.
  if (found == sent_.end() && in_hand == nullptr && ack.control_id.empty() && !ack.is_positive()) {
    found = std::prev(sent_.end());
  }
  if (found == sent_.end()) {
    return std::nullopt;
  }
  Sent settled = std::move(*found);
  sent_.erase(found);
  return settled;
}

}  // namespace levity::mllp
