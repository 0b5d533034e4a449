#include "parsers/hl7/restructure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "engine/support/text.hpp"
#include "parsers/hl7/compose.hpp"
#include "parsers/hl7/repetitions.hpp"

namespace levity::hl7 {
namespace {

using Side = Insertion::Side;
constexpr auto kFirst = Selector::Unindexed::kFirst;
constexpr auto kEvery = Selector::Unindexed::kEvery;
constexpr Name kNote = name_of("NTE");
constexpr Name kOrc = name_of("ORC");

/// Sorts a message's segments into the groups that a split chooses between, and what is common to all.
class Partition {
 public:
  Partition(Hl7Document& document, Name name, const Grouping& with)
      : groups_(document.scope.groups()), home_(document.fields.segments().extent(), kNoSegment), rank_(home_.size()) {
    Segments& segments = document.fields.segments();
    SegmentIds scratch;
    for (const SegmentId head : document.scope.visible(name, true, scratch)) {
      for (const SegmentId member : document.scope.group(head, with)) {
        home_[member] = head;
      }
      for (SegmentId owner = groups_.owner(head); owner != kNoSegment; owner = groups_.owner(owner)) {
        owners_.insert(segments.name(owner));
      }
    }
    if (!groups_.several_patients()) {
      owners_.erase(name_of("PID"));  // Every part is about the only patient.
    }
    std::size_t rank = 0;
    for (SegmentId id = segments.next(kHeader); id != kNoSegment; id = segments.next(id)) {
      rank_[id] = ++rank;
      residents_[home_of(segments, id)].push_back(id);
    }
  }

  /// The group of `head`, its owners without their other groups, and what is common, in order.
  std::vector<SegmentId> part_for(SegmentId head) {
    std::vector<SegmentId> part = residents_[kNoSegment];
    for (SegmentId id = head; id != kNoSegment; id = groups_.owner(id)) {
      std::ranges::copy(residents_[id], std::back_inserter(part));
    }
    std::ranges::sort(part, {}, [this](SegmentId id) { return rank_[id]; });
    return part;
  }

 private:
  /// The head or the owner that a segment goes with, or kNoSegment if it is common. One that `with` leaves out still
  /// goes with what owns it, so that a note never lands under another result.
  SegmentId home_of(const Segments& segments, SegmentId id) const {
    for (; id != kNoSegment; id = groups_.owner(id)) {
      if (home_[id] != kNoSegment) {
        return home_[id];
      }
      if (owners_.contains(segments.name(id)) && !groups_.leads(id)) {
        return id;
      }
    }
    return kNoSegment;
  }

  const Groups& groups_;
  std::unordered_set<Name> owners_;
  std::vector<SegmentId> home_;
  std::vector<std::size_t> rank_;
  std::unordered_map<SegmentId, std::vector<SegmentId>> residents_;
};

bool is_custom(Name name) { return spell(name).starts_with('Z'); }

SegmentId place_before(Hl7Document& document, SegmentId anchor, Name name) {
  if (anchor == kHeader) {
    throw Fault("nothing can go before MSH");
  }
  Segments& segments = document.fields.segments();
  const bool may_follow_orc = is_custom(name) || document.scope.groups().can_hold(kOrc, name);
  return segments.previous(may_follow_orc ? anchor : document.scope.group(anchor).front());
}

SegmentId place_after(Hl7Document& document, SegmentId anchor, Name name) {
  Segments& segments = document.fields.segments();
  const Groups& groups = document.scope.groups();
  const Name own = segments.name(anchor);
  if (name == kNote ? groups.can_hold(own, name) : name == name_of("PD1") || (is_custom(name) && name != own)) {
    return anchor;
  }
  if (!groups.can_hold(own, name) || name == kOrc) {
    return document.scope.group(anchor).back();
  }
  // The anchor keeps its notes.
  SegmentId place = anchor;
  while (segments.next(place) != kNoSegment && segments.name(segments.next(place)) == kNote) {
    place = segments.next(place);
  }
  return place;
}

/// The segment after which a new one of this name goes, so that no group is cut in two.
SegmentId place_beside(Hl7Document& document, SegmentId anchor, Side side, Name name) {
  if (side == Side::kInto) {
    return document.scope.place_within(anchor, name);
  }
  return side == Side::kBefore ? place_before(document, anchor, name) : place_after(document, anchor, name);
}

std::string raw_segment(Hl7Document& document, const std::string& line) {
  check_new_segment(line);
  return document.fields.to_raw(skip_lead(line));
}

/// Returns false if there was something to insert and no place for it.
bool insert_segments(const Selector& anchor, const Context& context, const Insertion& insertion,
                     const Selector* source) {
  Hl7Document& document = document_of(context);
  Segments& segments = document.fields.segments();
  std::vector<std::string> lines;
  std::vector<SegmentId> originals;
  for (const SegmentId head : source != nullptr ? source->segments(document, context, kEvery) : SegmentIds()) {
    for (const SegmentId id : document.scope.group(head)) {
      originals.push_back(id);
      lines.emplace_back(segments.text(id));
    }
  }
  for (const std::string& line : compose_segments(insertion.content)) {
    lines.push_back(raw_segment(document, line));
  }
  if (lines.empty()) {
    return true;
  }
  const Name name = source != nullptr ? source->name : segment_name(lines.front(), segments.delimiters().field);
  SegmentIds places = anchor.name == kNoName ? SegmentIds{segments.last()} : anchor.segments(document, context, kFirst);
  if (places.empty()) {
    return false;
  }
  for (SegmentId& place : places) {
    place = anchor.name == kNoName ? place : place_beside(document, place, insertion.side, name);
  }
  for (SegmentId place : places) {
    for (const std::string& line : lines) {
      place = document.scope.insert_after(place, line);
    }
  }
  for (const SegmentId id : insertion.move ? originals : std::vector<SegmentId>()) {
    document.scope.remove(id);
  }
  return true;
}

}  // namespace

std::vector<std::unique_ptr<Document>> split(const Selector& path, const Context& context, const Grouping& with) {
  constexpr std::size_t kMostSegments = 5'000'000;
  Hl7Document& document = document_of(context);
  Partition partition(document, path.name, with);
  std::vector<std::unique_ptr<Document>> parts;
  std::size_t total = 0;
  for (const SegmentId head : path.segments(document, context, kEvery)) {
    const std::vector<SegmentId> part = partition.part_for(head);
    total += part.size();
    if (total > kMostSegments) {
      throw Fault("the parts would have more than 5000000 segments together");
    }
    parts.push_back(
        std::make_unique<Hl7Document>(Fields(document.fields.segments().subset(part), document.fields.rules())));
  }
  return parts;
}

void erase(const Selector& path, const Context& context, const Grouping& with) {
  Hl7Document& document = document_of(context);
  std::vector<SegmentId> doomed;
  for (const SegmentId segment : path.segments(document, context, kEvery)) {
    if (path.field == 0) {
      std::ranges::copy(with ? document.scope.group(segment, with) : document.scope.group(segment),
                        std::back_inserter(doomed));
      continue;
    }
    erase_in_field(path, context, segment);
  }
  for (const SegmentId id : doomed) {
    document.scope.remove(id);
  }
}

void insert(const Selector& anchor, const Context& context, const Insertion& insertion, const Selector* source) {
  if (anchor.component > 0 ||
      (source != nullptr && (source->component > 0 || (source->field > 0) != (anchor.field > 0)))) {
    throw Fault("segments go beside segments, and repetitions beside repetitions; for anything else, use `set`");
  }
  const bool placed = anchor.field > 0 ? insert_repetitions(anchor, context, insertion, source)
                                       : insert_segments(anchor, context, insertion, source);
  if (!placed && !anchor.segment_index.all && !anchor.repetition_index.all) {
    throw Fault(fmt::format("the message has no {} to insert at; add a `when:` if it may be absent", anchor.text));
  }
}

void renumber(const Selector& path, const Context& context) {
  Hl7Document& document = document_of(context);
  std::unordered_map<SegmentId, int> counts;
  for (const SegmentId segment : path.segments(document, context, kEvery)) {
    const int number = ++counts[path.absolute ? kNoSegment : document.scope.groups().owner(segment)];
    document.fields.write_raw(segment, {std::max(path.field, 1)}, std::to_string(number));
  }
}

void check_new_segment(const std::string& line) {
  const Name name = segment_name(line, '|');
  if (name == kNoName) {
    throw Fault("a new segment must start with its three-letter name", quote(line));
  }
  if (boundary_name(spell(name) + "||") != kNoName) {
    throw Fault("a message cannot take another header or trailer", quote(line));
  }
}

void add_segments(Hl7Document& document, SegmentId place, std::span<const std::string> lines) {
  for (const std::string& line : lines) {
    place = document.scope.insert_after(place, raw_segment(document, line));
  }
}

}  // namespace levity::hl7
