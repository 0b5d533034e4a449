#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "parsers/hl7/fields.hpp"

namespace levity::hl7 {

/// OBX-2 names the type of OBX-5.
constexpr Name kObx = name_of("OBX");
constexpr int kValueTypeField = 2;
constexpr int kValueField = 5;

/// One place in a message, told by numbers alone.
struct Place {
  Name segment = kNoName;
  /// Among the segments of that name, from 1.
  int sequence = 1;
  Address address = {};

  /// From a path that names a segment and whose indexes, if any, are positive numbers.
  static std::optional<Place> parse(std::string_view path);
  /// It takes time in proportion to the segments before it.
  static Place of(Segments& segments, SegmentId id, const Address& address);

  /// As one would write it: `OBX[2]-5.1`.
  std::string text() const;
};

}  // namespace levity::hl7
