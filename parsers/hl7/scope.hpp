#pragma once

#include <boost/container/small_vector.hpp>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/path.hpp"
#include "parsers/hl7/groups.hpp"

namespace levity::hl7 {

using SegmentIds = boost::container::small_vector<SegmentId, 16>;
using Repetitions = boost::container::small_vector<int, 4>;

/// What an `each`, or a condition inside a path, is looking at.
struct Frame {
  SegmentId segment = kNoSegment;
  /// With a field: the repetitions to be visited, and which of them is current. One that is deleted becomes 0.
  int field = 0;
  std::span<int> repetitions = {};
  std::size_t current = 0;
  const Grouping* with = nullptr;
};

/// Decides which segments a name means, given the frames that are open. Segments are added and removed through it,
/// so that what it has worked out stays true.
class Scope {
 public:
  /// While one lives, groups are patched for each change instead of being worked out again. That keeps a loop linear,
  /// and a segment keeps the owners that it had when the loop began.
  class Hold {
   public:
    explicit Hold(Scope& scope);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { --scope_.holds_; }

   private:
    Scope& scope_;
  };

  /// Opens a frame for as long as it lives.
  class Entry {
   public:
    Entry(Scope& scope, Frame& frame) : scope_(scope), hold_(scope) { scope.frames_.push_back(&frame); }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() { scope_.frames_.pop_back(); }

   private:
    Scope& scope_;
    Hold hold_;
  };

  explicit Scope(Segments& segments) : segments_(segments) {}

  /// In order. The result may point into `scratch`, and is valid until a segment is added or removed.
  std::span<const SegmentId> visible(Name name, bool absolute, SegmentIds& scratch);

  /// The innermost frame on that segment name, or on that very field.
  const Frame* frame_on(Name name) const;
  const Frame* frame_on(SegmentId segment, int field) const;

  const Groups& groups();
  /// A segment and all that travels with it, in order.
  std::vector<SegmentId> group(SegmentId head, const Grouping& with);
  /// The same for a segment that a frame may be open on, whose `with` then holds.
  std::vector<SegmentId> group(SegmentId head);

  /// The segment after which a missing one of this name belongs, or nothing if its group has been deleted.
  /// Throws Fault if it would be an owner of the current segment.
  std::optional<SegmentId> place_for(Name name, bool absolute);
  /// The segment after which a new member of the group of `head` belongs.
  SegmentId place_within(SegmentId head, Name name);

  SegmentId insert_after(SegmentId id, std::string text);
  void remove(SegmentId id);
  /// Tells the frames that `count` repetitions were inserted at `position`, or with -1 that one was deleted.
  void shift_repetitions(SegmentId segment, int field, int position, int count);

 private:
  /// The segments of a name in the group of `head`, or in the whole message.
  std::span<const SegmentId> members_named(Name name, SegmentId head);
  /// The innermost frame whose `with` lists the name.
  const Frame* frame_listing(Name name) const;
  /// The head of the group in which the frames look for a name: kNoSegment for the whole message, and nothing if the
  /// name is that of an owner that the current segment does not have.
  std::optional<SegmentId> group_for(Name name);
  /// The segment itself or its nearest owner, that has the name or can hold it. Otherwise kNoSegment.
  SegmentId holder_of(Name name, SegmentId segment);
  /// Whether the message has segments of this name, and all of them come before the first patient.
  bool precedes_patients(Name name);
  SegmentId place_in_message(Name name);
  void changed(SegmentId id);

  Segments& segments_;
  boost::container::small_vector<Frame*, 4> frames_;
  std::optional<Groups> groups_;
  int holds_ = 0;
  bool patched_ = false;
  std::unordered_map<Name, std::unordered_map<SegmentId, std::vector<SegmentId>>> found_;
};

}  // namespace levity::hl7
