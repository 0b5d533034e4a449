#pragma once

#include <string>
#include <vector>

#include "parsers/hl7/dictionary.hpp"
#include "parsers/hl7/findings.hpp"
#include "parsers/hl7/place.hpp"

namespace levity::hl7 {

/// How far a message is held to the standard.
struct Conformance {
  bool required = false;
  bool types = false;
  bool tables = false;
  bool order = false;
  bool lengths = false;
  bool repetitions = false;
  /// Segments, fields, components and message types that the version does not have.
  bool unknown = false;

  /// By default, that of the message's version.
  const Dictionary* dictionary = nullptr;
  /// Nothing is found at or inside these, in any segment of the name and any repetition.
  std::vector<Place> exceptions = {};
};

/// Adds what departs from the standard: first in the order of segments, then field by field. Returns what could
/// not be checked and why, if anything.
std::string check_conformance(Fields& message, const Conformance& conformance, Findings& findings);

/// Whether raw text holds more than delimiters.
bool has_value(std::string_view raw, const Delimiters& delimiters);

}  // namespace levity::hl7
