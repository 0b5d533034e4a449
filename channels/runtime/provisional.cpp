#include "channels/runtime/provisional.hpp"

#include <algorithm>
#include <iterator>

namespace levity {

void Provisional::add(std::uint64_t key, const Outcome& delivered) {
  if (deliveries_.size() == kMost) {
    deliveries_.pop_front();
  }
  deliveries_.push_back(
      {key, delivered.message, delivered.sequence, delivered.part, delivered.attempts, delivered.first_tried});
}

std::optional<Outcome> Provisional::take(std::uint64_t key) {
  const auto found = std::ranges::find(deliveries_.rbegin(), deliveries_.rend(), key, &Delivery::key);
  if (found == deliveries_.rend()) {
    return std::nullopt;
  }
  Outcome outcome{.message = found->message,
                  .sequence = found->sequence,
                  .part = found->part,
                  .attempts = found->attempts,
                  .first_tried = found->first_tried};
  deliveries_.erase(std::next(found).base());
  return outcome;
}

}  // namespace levity
