#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "engine/document.hpp"
#include "parsers/hl7/encoding.hpp"
#include "parsers/hl7/segments.hpp"

namespace levity::hl7 {

constexpr int kTypeField = 9;
constexpr int kVersionField = 12;
constexpr int kCharsetField = 18;

/// A place in a segment, counted from 1. It goes as deep as its numbers are not zero.
struct Address {
  int field = 0;
  int repetition = 0;
  int component = 0;
  int subcomponent = 0;
};

/// Reads and writes the fields of a message in place. Only what is read is decoded, and only what is written is
/// encoded. "Notation" is UTF-8 text with the standard delimiters and escapes; "raw" is as the message has it.
class Fields {
 public:
  Fields(Segments segments, const CharsetRules& rules) : segments_(std::move(segments)), rules_(rules) {}

  Segments& segments() { return segments_; }
  const Segments& segments() const { return segments_; }
  const CharsetRules& rules() const { return rules_; }
  const Encoding& encoding();

  /// Valid until the next change.
  std::string_view raw(SegmentId id, const Address& address);
  /// An empty field has none.
  int repetitions(SegmentId id, int field);

  /// Throws Fault if it cannot be decoded.
  Value read(SegmentId id, const Address& address);
  void leaves(Document::LeafVisitor visit);

  /// Throws Fault for a character that the message's set lacks.
  std::string to_raw(std::string_view notation);
  /// Adds the separators that it takes to reach the address. Any change to MSH-18 converts the message to that set.
  void write_raw(SegmentId id, const Address& address, std::string_view raw);
  /// The first new one gets the number `address.repetition`.
  void insert_repetition(SegmentId id, const Address& address, std::string_view raw);
  void append_repetition(SegmentId id, int field, std::string_view raw);
  void erase_repetition(SegmentId id, const Address& address);

 private:
  struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;
    /// The separators to add at `begin`, if the place does not exist yet.
    std::string padding = {};
    bool reachable = true;

    /// Narrows to the piece that has `skipped` others before it.
    void narrow(std::string_view mask, Delimiter delimiter, int skipped);
  };

  /// The last repetition found that is not a first one, so that walking a long field does not start over for each.
  struct Cursor {
    SegmentId segment = kNoSegment;
    int field = 0;
    int repetition = 0;
    std::size_t begin = 0;
    std::size_t field_end = 0;
  };

  /// What the bytes are, which decides what may be added where no character set is stated.
  enum class Content : std::uint8_t { kAscii, kUtf8, kOther };

  /// The segment with every byte that is inside a character hidden. Valid until the next change.
  std::string_view mask(SegmentId id);
  Span locate(SegmentId id, const Address& address);
  void splice(SegmentId id, int field, const Span& span, std::string_view raw);
  void move_cursor(int field, const Span& span, std::size_t growth);
  Content content();
  std::string decode(SegmentId id, int field, std::string_view raw);
  std::string encode(std::string text);
  Value value_of(std::string text);
  void convert_from(const Encoding& old);
  void visit_leaves(SegmentId id, const std::string& prefix, Document::LeafVisitor visit);

  Segments segments_;
  CharsetRules rules_;
  std::optional<Encoding> encoding_;
  std::optional<Content> content_;
  Cursor cursor_;
  std::map<SegmentId, std::string> masks_;
};

}  // namespace levity::hl7
