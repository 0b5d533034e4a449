#include "parsers/hl7/delimiters.hpp"

#include <array>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity::hl7 {

bool can_delimit(char c) { return (c == '\t' || (c > ' ' && c <= '~')) && !is_letter(c) && !is_digit(c); }

Delimiters Delimiters::declared_by(std::string_view header) {
  constexpr std::size_t kFirst = 4;
  if (header.size() < kFirst || !can_delimit(header[3])) {
    throw Fault("MSH is not followed by a field separator", quote(header));
  }
  const std::string_view declared = header.substr(kFirst, header.find(header[3], kFirst) - kFirst);
  std::array<Delimiter, 5> found{kAbsent, kAbsent, kAbsent, kAbsent, kAbsent};
  if (declared.empty() || declared.size() > found.size()) {
    throw Fault("MSH-2 must hold one to five delimiters", quote(declared));
  }
  for (std::size_t i = 0; i < declared.size(); ++i) {
    if (!can_delimit(declared[i])) {
      throw Fault("MSH-2 holds a character that is not ASCII punctuation", quote(declared));
    }
    if (declared.find(declared[i]) != i) {
      throw Fault("MSH-2 declares one character as two delimiters", quote(declared));
    }
    found.at(i) = static_cast<unsigned char>(declared[i]);
  }
  return {header[3], found[0], found[1], found[2], found[3], found[4]};
}

std::size_t Delimiters::declaration_length() const {
  std::size_t length = 3;
  for (const Delimiter delimiter : {field, component, repetition, escape, subcomponent, truncation}) {
    length += delimiter == kAbsent ? 0 : 1;
  }
  return length;
}

}  // namespace levity::hl7
