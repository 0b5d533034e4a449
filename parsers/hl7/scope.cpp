#include "parsers/hl7/scope.hpp"

#include <algorithm>
#include <array>

namespace levity::hl7 {
namespace {

bool names(const std::vector<std::string>& list, Name name) {
  return std::ranges::find(list, spell(name)) != list.end();
}

}  // namespace

Scope::Entry::Entry(Scope& scope, Frame& frame) : scope_(scope) {
  if (scope.frames_.empty() && scope.patched_) {
    scope.groups();
  }
  scope.frames_.push_back(&frame);
}

const Groups& Scope::groups() {
  if (!groups_ || (patched_ && frames_.empty())) {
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
    const SegmentId owner = table.owner(id);
    const bool leads_another = owner != kNoSegment && table.first_of(owner) == id;
    if (name == own || leads_another || (table.can_hold(name, own) && !names(*with, name))) {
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
    for (SegmentId id = kHeader; id != kNoSegment; id = segments_.next(id)) {
      if (segments_.name(id) == name) {
        found.push_back(id);
      }
    }
  }
  return found;
}

std::optional<SegmentId> Scope::group_for(Name name) {
  const Groups& table = groups();
  const SegmentId current = frames_.back()->segment;
  for (SegmentId head = current; head != kNoSegment; head = table.owner(head)) {
    if (segments_.name(head) == name || table.can_hold(segments_.name(head), name)) {
      return head;
    }
  }
  const bool only_patient = name == name_of("PID") && members_named(name, kNoSegment).size() == 1;
  return table.can_hold(name, segments_.name(current)) && !only_patient ? std::nullopt : std::optional(kNoSegment);
}

std::span<const SegmentId> Scope::visible(Name name, bool absolute, SegmentIds& scratch) {
  constexpr std::size_t kFewSegments = 64;
  if (name == kMsh) {
    scratch = {kHeader};
  } else if (absolute || frames_.empty()) {
    if (segments_.extent() > kFewSegments) {
      return members_named(name, kNoSegment);
    }
    for (SegmentId id = kHeader; id != kNoSegment; id = segments_.next(id)) {
      if (segments_.name(id) == name) {
        scratch.push_back(id);
      }
    }
  } else if (const Frame* frame = frame_on(name)) {
    scratch.assign(segments_.removed(frame->segment) ? 0 : 1, frame->segment);
  } else if (const auto chosen = std::find_if(
                 frames_.rbegin(), frames_.rend(),
                 [&](const Frame* each) { return each->with != nullptr && *each->with && names(**each->with, name); });
             chosen != frames_.rend()) {
    std::ranges::copy_if(group((*chosen)->segment), std::back_inserter(scratch),
                         [&](SegmentId id) { return segments_.name(id) == name; });
  } else if (const auto head = group_for(name)) {
    return members_named(name, *head);
  }
  return {scratch.data(), scratch.size()};
}

SegmentId Scope::place_for(Name name, bool absolute) {
  if (!absolute && !frames_.empty()) {
    const Frame& frame = *frames_.back();
    const bool chosen = frame.with != nullptr && *frame.with && names(**frame.with, name);
    const SegmentId head = chosen ? frame.segment : group_for(name).value_or(kNoSegment);
    if (const auto members = head == kNoSegment ? std::vector<SegmentId>() : group(head); !members.empty()) {
      if (name == name_of("ORC")) {
        return segments_.previous(head);
      }
      return name == name_of("NTE") ? head : members.back();
    }
  }
  // These have a fixed order near the top of every message that has them.
  constexpr std::array kOpening{name_of("MSH"), name_of("SFT"), name_of("MSA"), name_of("EVN"), name_of("PID"),
                                name_of("PD1"), name_of("NK1"), name_of("PV1"), name_of("PV2")};
  const auto* rank = std::ranges::find(kOpening, name);
  SegmentId place = rank == kOpening.end() ? segments_.last() : kHeader;
  for (SegmentId id = kHeader; rank != kOpening.end() && id != kNoSegment; id = segments_.next(id)) {
    const bool note_on_it =
        segments_.name(id) == name_of("NTE") && segments_.previous(id) == place && name != name_of("PD1");
    if (note_on_it || std::find(kOpening.begin(), rank + 1, segments_.name(id)) != rank + 1) {
      place = id;
    }
  }
  return place;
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
