#pragma once

#include <string_view>
#include <vector>

#include "parsers/hl7/segments.hpp"

namespace levity::hl7 {

/// Which segment owns which, by a short table and no schema. A segment that the table does not name belongs to the
/// message (or to its patient, if there are several), and does not end the group that it stands in.
class Groups {
 public:
  explicit Groups(Segments& segments);

  /// kNoSegment for one that belongs to the message.
  SegmentId owner(SegmentId id) const { return links_[id].owner; }
  bool within(SegmentId id, SegmentId head) const;
  /// The first of a group: the head itself, or an OBR's ORC.
  SegmentId first_of(SegmentId head) const { return links_[head].lead == kNoSegment ? head : links_[head].lead; }
  /// Whether it is the ORC before an OBR.
  bool leads(SegmentId id) const { return owner(id) != kNoSegment && first_of(owner(id)) == id; }
  /// The head and all that it owns, in order.
  std::vector<SegmentId> members(Segments& segments, SegmentId head) const;

  /// Whether a group headed by `head` can have `name` in it, at any depth.
  bool can_hold(Name head, Name name) const;

  /// Then each PID owns all up to the next.
  bool several_patients() const { return several_patients_; }
  /// Whether each ORC comes after its OBR, as in OUL^R22, and not before it.
  bool orcs_follow() const { return orcs_follow_; }

  /// Finds an owner for a segment that has just been inserted.
  void adopt(Segments& segments, SegmentId id);

 private:
  struct Link {
    SegmentId owner = kNoSegment;
    SegmentId lead = kNoSegment;
  };

  std::string_view owned_by(Name head) const;
  bool owns(Name head, Name name) const;
  void place(const Segments& segments, SegmentId id, SegmentId after);

  std::vector<Link> links_;
  bool several_patients_ = false;
  bool orcs_follow_ = false;
  /// SPM or FT1, if it comes before the orders and so owns them instead of belonging to them.
  Name above_orders_ = kNoName;
};

}  // namespace levity::hl7
