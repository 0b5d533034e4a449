#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/support/bytes.hpp"
#include "parsers/hl7/lines.hpp"

namespace levity::hl7 {

/// Names a segment for the life of its message, whatever is added or removed around it.
using SegmentId = std::uint32_t;
constexpr SegmentId kHeader = 0;
constexpr SegmentId kNoSegment = std::numeric_limits<SegmentId>::max();

/// A message as a list of lines: the bytes that came in, an index into them, and the lines that were edited.
/// Only the header is indexed until another segment is asked for.
class Segments {
 public:
  static constexpr std::size_t kMost = 1'000'000;

  /// Throws Fault unless the content starts with a usable MSH.
  explicit Segments(Bytes content);

  const Delimiters& delimiters() const { return delimiters_; }
  const std::string& original() const { return *content_; }

  Name name(SegmentId id) const { return lines_[id].name; }
  std::string_view text(SegmentId id) const { return lines_[id].is_edited ? lines_[id].edited : lines_[id].original; }
  bool removed(SegmentId id) const { return lines_[id].removed; }
  /// Whether it is ASCII with no escape sequence, and so reads the same in every character set.
  bool plain(SegmentId id);

  SegmentId next(SegmentId id) { return index()[id].next; }
  SegmentId previous(SegmentId id) { return index()[id].previous; }
  SegmentId last() { return index(), last_; }
  /// Adds those with a name to `found`, in order.
  template <typename Ids>
  void find_all(Name name, Ids& found) {
    const Line* const lines = index().data();
    for (SegmentId id = kHeader; id != kNoSegment; id = lines[id].next) {
      if (lines[id].name == name) {
        found.push_back(id);
      }
    }
  }
  /// One more than the highest id.
  std::size_t extent() { return index().size(); }
  bool saw_doubtful_lf() { return index(), saw_doubtful_lf_; }

  void replace(SegmentId id, std::size_t offset, std::size_t length, std::string_view with);
  SegmentId insert_after(SegmentId id, std::string text);
  void remove(SegmentId id);

  /// A message of the header and `others`.
  Segments subset(std::span<const SegmentId> others);

  Bytes bytes();
  std::size_t footprint() const;

 private:
  struct Line {
    std::string_view original;
    Name name = kNoName;
    SegmentId previous = kNoSegment;
    SegmentId next = kNoSegment;
    bool is_edited = false;
    bool removed = false;
    std::optional<bool> plain = {};
    std::string edited = {};
  };

  Segments() = default;
  std::vector<Line>& index() { return indexed_ ? lines_ : build_index(); }
  std::vector<Line>& build_index();
  void check_room() const;
  SegmentId link_after(SegmentId id, Line line);

  Bytes content_;
  Delimiters delimiters_;
  std::vector<Line> lines_;
  SegmentId last_ = kHeader;
  bool indexed_ = false;
  bool changed_ = false;
  bool has_lf_ends_ = false;
  bool saw_doubtful_lf_ = false;
};

}  // namespace levity::hl7
