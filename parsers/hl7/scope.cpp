#include "parsers/hl7/scope.hpp"

#include <algorithm>
#include <array>

#include "engine/fault.hpp"

namespace levity::hl7 {
namespace {

constexpr Name kNote = name_of("NTE");
constexpr Name kPid = name_of("PID");
constexpr Name kPd1 = name_of("PD1");

bool names(const std::vector<std::string>& list, Name name) {
  return std::ranges::find(list, spell(name)) != list.end();
}

}  // namespace

Scope::Hold::Hold(Scope& scope) : scope_(scope) {
  if (scope.patched_) {
    scope.groups();
  }
  ++scope.holds_;
}

const Groups& Scope::groups() {
  if (!groups_ || (patched_ && holds_ == 0)) {
    groups_.emplace(segments_);
    patched_ = false;
    for (auto& [name, by_head] : found_) {
      std::erase_if(by_head, [](const auto& entry) { return entry.first != kNoSegment; });
    }
  }
  return *groups_;
}

const Frame* Scope::frame_on(Name name) const {
  const auto found = std::find_if(frames_.rbegin(), frames_.rend(),
                                  [&](const Frame* frame) { return segments_.name(frame->segment) == name; });
  return found == frames_.rend() ? nullptr : *found;
}

const Frame* Scope::frame_on(SegmentId segment, int field) const {
  const auto found = std::find_if(frames_.rbegin(), frames_.rend(), [&](const Frame* frame) {
    return frame->segment == segment && frame->field == field;
  });
  return found == frames_.rend() ? nullptr : *found;
}

const Frame* Scope::frame_listing(Name name) const {
  const auto found = std::find_if(frames_.rbegin(), frames_.rend(), [&](const Frame* frame) {
    return frame->with != nullptr && *frame->with && names(**frame->with, name);
  });
  return found == frames_.rend() ? nullptr : *found;
}

std::vector<SegmentId> Scope::group(SegmentId head, const Grouping& with) {
  const Groups& table = groups();
  if (!with || segments_.removed(head)) {
    return table.members(segments_, head);
  }
  const Name own = segments_.name(head);
  std::vector<SegmentId> found;
  if (const SegmentId lead = table.first_of(head);
      lead != head && !segments_.removed(lead) && names(*with, segments_.name(lead))) {
    found.push_back(lead);
  }
  found.push_back(head);
  for (SegmentId id = segments_.next(head); id != kNoSegment; id = segments_.next(id)) {
    const Name name = segments_.name(id);
    if (name == own || table.leads(id) || (table.can_hold(name, own) && !names(*with, name))) {
      break;
    }
    if (names(*with, name)) {
      found.push_back(id);
    }
  }
  return found;
}

std::vector<SegmentId> Scope::group(SegmentId head) {
  const Frame* frame = frame_on(head, 0);
  return frame != nullptr && frame->with != nullptr ? group(head, *frame->with) : group(head, std::nullopt);
}

std::span<const SegmentId> Scope::members_named(Name name, SegmentId head) {
  const auto [entry, added] = found_[name].try_emplace(head);
  std::vector<SegmentId>& found = entry->second;
  if (added && head != kNoSegment) {
    found = group(head, std::nullopt);
    std::erase_if(found, [&](SegmentId id) { return segments_.name(id) != name; });
  } else if (added) {
    segments_.find_all(name, found);
  }
  return found;
}

bool Scope::precedes_patients(Name name) {
  const auto all = members_named(name, kNoSegment);
  return !all.empty() && groups().owner(all.back()) == kNoSegment;
}

SegmentId Scope::holder_of(Name name, SegmentId segment) {
  const Groups& table = groups();
  for (SegmentId head = segment; head != kNoSegment; head = table.owner(head)) {
    const Name own = segments_.name(head);
    if (own == name) {
      return head;
    }
    if (table.can_hold(own, name)) {
      return own == kPid && table.several_patients() && name != kNote && precedes_patients(name) ? kNoSegment : head;
    }
  }
  return kNoSegment;
}

std::optional<SegmentId> Scope::group_for(Name name) {
  const Groups& table = groups();
  SegmentId found = kNoSegment;
  for (std::size_t depth = frames_.size(); depth > 0; --depth) {
    const Frame& frame = *frames_[depth - 1];
    const SegmentId head = holder_of(name, frame.segment);
    const bool only_patient = name == kPid && !table.several_patients();
    if (head == kNoSegment && found == kNoSegment && !only_patient &&
        table.can_hold(name, segments_.name(frame.segment))) {
      return std::nullopt;
    }
    found = head != kNoSegment && (found == kNoSegment || table.within(head, found)) ? head : found;
    // A frame on a field chooses a repetition, so the frames around it may still narrow the group.
    if (found != kNoSegment && frame.field == 0) {
      break;
    }
  }
  return found;
}

std::span<const SegmentId> Scope::visible(Name name, bool absolute, SegmentIds& scratch) {
  constexpr std::size_t kFewSegments = 64;
  if (name == kMsh) {
    scratch.push_back(kHeader);
  } else if (absolute || frames_.empty()) {
    if (segments_.extent() > kFewSegments) {
      return members_named(name, kNoSegment);
    }
    segments_.find_all(name, scratch);
  } else if (const Frame* frame = frame_on(name)) {
    scratch.assign(segments_.removed(frame->segment) ? 0 : 1, frame->segment);
  } else if (const Frame* listing = frame_listing(name)) {
    std::ranges::copy_if(group(listing->segment, *listing->with), std::back_inserter(scratch),
                         [&](SegmentId id) { return segments_.name(id) == name; });
  } else if (const auto head = group_for(name)) {
    return members_named(name, *head);
  }
  return {scratch.data(), scratch.size()};
}

SegmentId Scope::place_within(SegmentId head, Name name) {
  const std::vector<SegmentId> members = group(head);
  const Groups& table = groups();
  if (name == name_of("ORC") && segments_.name(head) == name_of("OBR")) {
    return table.orcs_follow() ? head : segments_.previous(head);
  }
  const auto last_named = [&](Name wanted) {
    const auto found = std::find_if(members.rbegin(), members.rend(), [&](SegmentId id) {
      return segments_.name(id) == wanted && table.owner(id) == head;
    });
    return found == members.rend() ? kNoSegment : *found;
  };
  if (const SegmentId sibling = last_named(name); sibling != kNoSegment) {
    return group(sibling).back();
  }
  // At the end of the group, a note would be taken for one on the last member.
  if (name == kNote) {
    return last_named(kPd1) == kNoSegment ? head : last_named(kPd1);
  }
  return members.back();
}

SegmentId Scope::place_in_message(Name name) {
  // These have a fixed order near the top of every message that has them.
  constexpr std::array kOpening{name_of("MSH"), name_of("SFT"), name_of("MSA"), name_of("EVN"), name_of("PID"),
                                name_of("PD1"), name_of("NK1"), name_of("PV1"), name_of("PV2")};
  const auto* rank = std::ranges::find(kOpening, name);
  if (rank == kOpening.end()) {
    return segments_.last();
  }
  SegmentId place = kHeader;
  for (SegmentId id = kHeader; id != kNoSegment; id = segments_.next(id)) {
    const bool note_on_it = segments_.name(id) == kNote && segments_.previous(id) == place && name != kPd1;
    if (note_on_it || std::find(kOpening.begin(), rank + 1, segments_.name(id)) != rank + 1) {
      place = id;
    }
  }
  return place;
}

std::optional<SegmentId> Scope::place_for(Name name, bool absolute) {
  if (absolute || frames_.empty()) {
    return place_in_message(name);
  }
  const Frame* listing = frame_listing(name);
  const auto head = listing != nullptr ? listing->segment : group_for(name);
  if (!head) {
    throw Fault("the current segment has no " + spell(name) + " to set; add one with `insert`");
  }
  if (*head == kNoSegment) {
    return place_in_message(name);
  }
  return segments_.removed(*head) ? std::nullopt : std::optional(place_within(*head, name));
}

void Scope::changed(SegmentId id) {
  found_.erase(segments_.name(id));
  patched_ = groups_.has_value();
}

SegmentId Scope::insert_after(SegmentId id, std::string text) {
  const SegmentId added = segments_.insert_after(id, std::move(text));
  if (groups_) {
    groups_->adopt(segments_, added);
  }
  changed(added);
  return added;
}

void Scope::remove(SegmentId id) {
  segments_.remove(id);
  changed(id);
}

void Scope::shift_repetitions(SegmentId segment, int field, int position, int count) {
  for (const Frame* frame : frames_) {
    if (frame->segment != segment || frame->field != field) {
      continue;
    }
    for (int& repetition : frame->repetitions) {
      if (repetition >= position) {
        repetition = count < 0 && repetition == position ? 0 : repetition + count;
      }
    }
  }
}

}  // namespace levity::hl7
