#include "channels/runtime/history.hpp"

#include <algorithm>

namespace levity {

History::History(const Job& job, ConfigVersion config) : ticket_(job.ticket) {
  for (const Outcome& outcome : job.earlier) {
    const bool moved = outcome.config != config && (outcome.part.inputs > 1 || outcome.part.outputs > 1);
    if (moved && outcome.status == Status::kDelivered) {
      sent_.insert(*outcome.sent);
    } else if (outcome.status == Status::kDelivered ||
               (outcome.sequence == job.ticket.sequence && (!moved || outcome.status != Status::kFiltered))) {
      known_[outcome.part] = &outcome;
    }
  }
}

bool History::take_sent(std::string_view bytes) {
  const auto found = sent_.find(bytes);
  return found != sent_.end() && !sent_.extract(found).empty();
}

bool History::resume(Outcome& part) {
  const auto found = known_.extract(part.part);
  if (found.empty()) {
    return true;
  }
  const Outcome& earlier = *found.mapped();
  part.attempts = earlier.attempts;
  part.refusals = earlier.refusals;
  part.first_tried = earlier.first_tried;
  return earlier.status == Status::kWaiting || earlier.status == Status::kSuperseded;
}

void History::supersede_rest(Progress& progress) const {
  for (const auto& [part, outcome] : known_) {
    const bool own = ticket_.share.empty() || std::ranges::binary_search(ticket_.share, part.input);
    if (own && outcome->status == Status::kWaiting) {
      progress.outcomes.emplace_back(*outcome).status = Status::kSuperseded;
    }
  }
}

}  // namespace levity
