#pragma once

#include <optional>
#include <string>

#include "engine/expression/expression.hpp"
#include "engine/expression/scanner.hpp"
#include "parsers/hl7/document.hpp"

namespace levity::hl7 {

/// What stands in brackets after a segment or a field.
struct Index {
  /// From 1, or from the end if negative. Zero if none is given.
  int number = 0;
  bool all = false;
  std::optional<Expression> test = {};

  bool given() const { return number != 0 || all || test; }
};

/// An HL7 path as parsed, and the search for what it names.
struct Selector {
  static constexpr int kHighestNumber = 999'999;
  static constexpr int kHighestPart = 9'999;

  /// What no index means.
  enum class Unindexed : std::uint8_t { kFirst, kEvery };

  std::string text;
  bool absolute = false;
  /// kNoName for `/`, the whole message.
  Name name = kNoName;
  Index segment_index;
  int field = 0;
  Index repetition_index;
  int component = 0;
  int subcomponent = 0;

  /// Takes nothing and gives nothing unless a path starts at the scanner. Throws SyntaxFault.
  static std::optional<Selector> parse(Scanner& scanner, FunctionRef<Expression()> condition);

  Address at(int repetition) const { return {field, repetition, component, subcomponent}; }

  SegmentIds segments(Hl7Document& document, const Context& context, Unindexed unindexed) const;
  /// With kFirst, one that is named by number, or is the first, is listed even if the field does not have it yet.
  Repetitions repetitions(Hl7Document& document, const Context& context, SegmentId segment, Unindexed unindexed) const;
};

/// Throws Fault if the message is in another format.
Hl7Document& document_of(const Context& context);

}  // namespace levity::hl7
