#pragma once

#include <string>
#include <string_view>

#include "engine/document.hpp"
#include "parsers/hl7/dictionary.hpp"

namespace levity::hl7 {

/// What the standard calls the parts of one message, for a person to read. It gives nothing for what the standard does
/// not name, or for a document in another format.
class PartNames {
 public:
  explicit PartNames(Document& document);

  /// For text that starts with a segment's three letters.
  std::string_view segment(std::string_view text) const;

  /// Such as "Patient Name / Given Name". Call it for every leaf in order, since OBX-2 decides the names in OBX-5.
  std::string leaf(const std::string& path, const Value& value);

 private:
  const Dictionary* dictionary_ = nullptr;
  /// The last OBX-2, and which OBX had it.
  std::string value_type_;
  int typed_sequence_ = 0;
};

}  // namespace levity::hl7
