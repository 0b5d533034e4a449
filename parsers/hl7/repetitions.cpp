#include "parsers/hl7/repetitions.hpp"

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <map>

#include "engine/support/text.hpp"
#include "parsers/hl7/compose.hpp"

namespace levity::hl7 {
namespace {

using Side = Insertion::Side;
constexpr auto kFirst = Selector::Unindexed::kFirst;
constexpr auto kEvery = Selector::Unindexed::kEvery;

/// The repetitions of one field that are to be removed once their copies are in place.
struct Originals {
  int field = 0;
  std::map<SegmentId, Repetitions> by_segment;

  /// Follows the insertion of `count` repetitions at `first`.
  void shift(SegmentId segment, const Address& first, int count) {
    if (const auto found = by_segment.find(segment); found != by_segment.end() && first.field == field) {
      for (int& repetition : found->second) {
        repetition += repetition >= first.repetition ? count : 0;
      }
    }
  }
};

/// The numbers ascend.
void erase_all(Hl7Document& document, SegmentId segment, int field, const Repetitions& numbers) {
  int erased = 0;
  for (const int number : numbers) {
    document.fields.erase_repetition(segment, {field, number - erased});
    document.scope.shift_repetitions(segment, field, number - erased, -1);
    ++erased;
  }
}

std::vector<std::string> composed(Pieces content, Fields& fields) {
  std::vector<std::string> values;
  for_each_piece(compose(content, Level::kField), '~',
                 [&](std::string_view piece) { values.push_back(fields.to_raw(piece)); });
  return values;
}

std::vector<std::string> copied(const Selector& source, const Context& context, Originals& originals) {
  Hl7Document& document = document_of(context);
  std::vector<std::string> values;
  originals.field = source.field;
  for (const SegmentId segment : source.segments(document, context, kEvery)) {
    originals.by_segment[segment] = source.repetitions(document, context, segment, kEvery);
    for (const int repetition : originals.by_segment[segment]) {
      values.emplace_back(document.fields.raw(segment, source.at(repetition)));
    }
  }
  return values;
}

/// The numbers that a new repetition gets beside each anchor, if it is the only one.
Repetitions places_in(const Selector& anchor, const Context& context, SegmentId segment, Side side) {
  Hl7Document& document = document_of(context);
  Repetitions places = anchor.repetitions(document, context, segment, kFirst);
  for (int& place : places) {
    // Counting is slow in a long field, and only these two can name a repetition that is not there.
    const bool may_be_missing = place == 1 || anchor.repetition_index.number > 0;
    place += side == Side::kAfter ? 1 : 0;
    if (may_be_missing) {
      place = std::min(place, document.fields.repetitions(segment, anchor.field) + 1);
    }
  }
  return places;
}

}  // namespace

void erase_in_field(const Selector& path, const Context& context, SegmentId segment) {
  Hl7Document& document = document_of(context);
  const Index& index = path.repetition_index;
  if (path.component > 0) {
    for (const int repetition : path.repetitions(document, context, segment, kEvery)) {
      document.fields.write_raw(segment, path.at(repetition), "");
    }
  } else if (index.number == 0 && !index.test && document.scope.frame_on(segment, path.field) == nullptr) {
    document.fields.write_raw(segment, {path.field}, "");
  } else {
    erase_all(document, segment, path.field, path.repetitions(document, context, segment, kEvery));
  }
}

bool insert_repetitions(const Selector& anchor, const Context& context, const Insertion& insertion,
                        const Selector* source) {
  Hl7Document& document = document_of(context);
  Originals originals;
  auto values = source == nullptr ? composed(insertion.content, document.fields) : copied(*source, context, originals);
  std::erase(values, "");
  if (values.empty()) {
    return true;
  }
  const auto count = static_cast<int>(values.size());
  const std::string raw = boost::join(values, count > 1 ? document.fields.to_raw("~") : "");
  bool placed = false;
  for (const SegmentId segment : anchor.segments(document, context, kFirst)) {
    if (insertion.side == Side::kInto) {
      document.fields.append_repetition(segment, anchor.field, raw);
      placed = true;
      continue;
    }
    int added = 0;
    for (const int place : places_in(anchor, context, segment, insertion.side)) {
      const Address first{anchor.field, place + added};
      document.fields.insert_repetition(segment, first, raw);
      document.scope.shift_repetitions(segment, first.field, first.repetition, count);
      originals.shift(segment, first, count);
      added += count;
      placed = true;
    }
  }
  if (placed && insertion.move) {
    for (const auto& [segment, numbers] : originals.by_segment) {
      erase_all(document, segment, originals.field, numbers);
    }
  }
  return placed;
}

}  // namespace levity::hl7
