#include "parsers/hl7/groups.hpp"

#include <algorithm>
#include <array>

namespace levity::hl7 {
namespace {

constexpr Name kPid = name_of("PID");
constexpr Name kOrc = name_of("ORC");
constexpr Name kObr = name_of("OBR");

struct Row {
  std::string_view head;
  std::string_view owned;
};

/// docs/hl7.md publishes this table.
constexpr std::array<Row, 17> kTable{{
    {"PID", "PD1 NTE"},
    {"PV1", "PV2"},
    {"IN1", "IN2 IN3"},
    {"PR1", "ROL"},
    {"ORC", "NTE TQ1 RXO RXE RXD RXG RXA RXR RXC OBX DG1 FT1 CTI BLG"},
    {"OBR", "NTE TQ1 CTD PRT DG1 OBX SPM FT1 CTI BLG IPC"},
    {"OBX", "NTE PRT TCD SID"},
    {"SPM", "SAC"},
    {"TQ1", "TQ2"},
    {"RXA", "RXR OBX NTE"},
    {"FT1", "NTE PR1"},
    {"RGS", "AIS AIG AIL AIP"},
    {"AIS", "NTE"},
    {"AIG", "NTE"},
    {"AIL", "NTE"},
    {"AIP", "NTE"},
    {"NK1", "NTE"},
}};

bool any_name(std::string_view list, auto test) {
  for (std::size_t at = 0; at < list.size(); at += 4) {
    if (test(name_of(list.substr(at)))) {
      return true;
    }
  }
  return false;
}

bool lists(std::string_view list, Name name) {
  return any_name(list, [name](Name listed) { return listed == name; });
}

bool in_table(Name name) {
  return std::ranges::any_of(kTable,
                             [name](const Row& row) { return name_of(row.head) == name || lists(row.owned, name); });
}

/// Whether every ORC comes right after an OBR, and not all of them can be the start of the next order.
bool find_orcs_follow(Segments& segments) {
  Name previous = kNoName;
  bool one_leads_nothing = false;
  for (SegmentId id = kHeader; id != kNoSegment; id = segments.next(id)) {
    const Name name = segments.name(id);
    if (name == kOrc && previous != kObr) {
      return false;
    }
    if (lists("ORC OBR OBX", name)) {
      one_leads_nothing = one_leads_nothing || (previous == kOrc && name != kObr);
      previous = name;
    }
  }
  return one_leads_nothing || previous == kOrc;
}

}  // namespace

Groups::Groups(Segments& segments) : links_(segments.extent()), orcs_follow_(find_orcs_follow(segments)) {
  int patients = 0;
  bool orders_began = false;
  for (SegmentId id = kHeader; id != kNoSegment; id = segments.next(id)) {
    const Name name = segments.name(id);
    patients += name == kPid ? 1 : 0;
    orders_began = orders_began || name == kOrc || name == kObr;
    above_orders_ = !orders_began && lists("SPM FT1", name) ? name : above_orders_;
  }
  several_patients_ = patients > 1;
  SegmentId after = kNoSegment;
  for (SegmentId id = kHeader; id != kNoSegment; id = segments.next(id)) {
    place(segments, id, after);
    after = in_table(segments.name(id)) ? id : after;
  }
}

std::string_view Groups::owned_by(Name head) const {
  const auto* row = std::ranges::find(kTable, head, [](const Row& each) { return name_of(each.head); });
  return row == kTable.end() || (head == kOrc && orcs_follow_) ? "" : row->owned;
}

bool Groups::owns(Name head, Name name) const {
  if (head == kPid && several_patients_) {
    return name != kPid;
  }
  if (head == kObr && name == kOrc) {
    return orcs_follow_;
  }
  if (head == above_orders_ && (name == kOrc || name == kObr || (head == name_of("SPM") && lists("OBX NTE", name)))) {
    return true;
  }
  return name != above_orders_ && lists(owned_by(head), name);
}

bool Groups::can_hold(Name head, Name name) const {
  if (head == kNoName) {
    return false;
  }
  if (owns(head, name) || (head == kObr && name == kOrc) || (head == above_orders_ && can_hold(kObr, name))) {
    return name != kMsh;
  }
  return any_name(owned_by(head), [&](Name between) { return between != above_orders_ && can_hold(between, name); });
}

void Groups::place(const Segments& segments, SegmentId id, SegmentId after) {
  const Name name = segments.name(id);
  for (SegmentId open = after; open != kNoSegment; open = owner(open)) {
    const bool unclaimed = !orcs_follow_ && !leads(open);
    if (name == kObr && segments.name(open) == kOrc && unclaimed) {
      links_[id] = {owner(open), open};
      links_[open].owner = id;
      return;
    }
    if (owns(segments.name(open), name)) {
      links_[id].owner = open;
      return;
    }
  }
}

void Groups::adopt(Segments& segments, SegmentId id) {
  links_.resize(segments.extent());
  const SegmentId next = segments.next(id);
  if (segments.name(id) == kOrc && !orcs_follow_ && next != kNoSegment && segments.name(next) == kObr &&
      (first_of(next) == next || segments.removed(first_of(next)))) {
    links_[id].owner = next;
    links_[next].lead = id;
    return;
  }
  // One that the table does not name can belong only to a patient, and any neighbour leads to that.
  SegmentId after = segments.previous(id);
  while (in_table(segments.name(id)) && after != kNoSegment && !in_table(segments.name(after))) {
    after = segments.previous(after);
  }
  place(segments, id, after);
}

bool Groups::within(SegmentId id, SegmentId head) const {
  while (id != head && id != kNoSegment) {
    id = owner(id);
  }
  return id == head;
}

std::vector<SegmentId> Groups::members(Segments& segments, SegmentId head) const {
  if (segments.removed(head)) {
    return {};
  }
  if (owned_by(segments.name(head)).empty()) {
    return {head};
  }
  std::vector<SegmentId> found;
  for (SegmentId id = segments.removed(first_of(head)) ? head : first_of(head); id != kNoSegment;
       id = segments.next(id)) {
    if (within(id, head)) {
      found.push_back(id);
    } else if (in_table(segments.name(id))) {
      break;
    }
  }
  return found;
}

}  // namespace levity::hl7
