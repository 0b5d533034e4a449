#include "parsers/hl7/primitives.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "engine/support/text.hpp"
#include "engine/values/timestamp.hpp"

namespace levity::hl7 {
namespace {

bool is_count(std::string_view text) { return !text.empty() && all_digits(text); }

bool is_unsigned(std::string_view text) {
  const auto points = std::ranges::count(text, '.');
  const auto digits = std::ranges::count_if(text, is_digit);
  return digits > 0 && points <= 1 && digits + points == std::ssize(text);
}

bool is_sign(char c) { return c == '+' || c == '-'; }

bool is_number(std::string_view text) { return is_unsigned(text.substr(!text.empty() && is_sign(text[0]) ? 1 : 0)); }

/// Timestamp reads ISO 8601 too, which HL7 does not allow.
bool is_date_and_time(std::string_view text) {
  constexpr std::size_t kOffsetLength = 5;
  const bool has_offset = text.size() > kOffsetLength && is_sign(text[text.size() - kOffsetLength]);
  return is_unsigned(text.substr(0, text.size() - (has_offset ? kOffsetLength : 0))) &&
         Timestamp::parse(text, Zone(std::chrono::minutes(0))).has_value();
}

bool is_date(std::string_view text) {
  constexpr std::size_t kLongest = 8;
  return text.size() <= kLongest && is_count(text) && is_date_and_time(text);
}

bool is_time(std::string_view text) {
  return !text.empty() && is_digit(text[0]) && is_date_and_time("20000101" + std::string(text));
}

struct Primitive {
  std::string_view type;
  bool (*accepts)(std::string_view);
  std::string_view expected;
};

constexpr std::array kPrimitives{
    Primitive{"NM", is_number, "a number"},
    Primitive{"SI", is_count, "a whole number"},
    Primitive{"DT", is_date, "a date, YYYY[MM[DD]]"},
    Primitive{"TM", is_time, "a time, HH[MM[SS]]"},
    Primitive{"DTM", is_date_and_time, "a time, YYYY[MM[DD[HH[MM[SS]]]]][+ZZZZ]"},
};

}  // namespace

std::string_view expected_instead(std::string_view type, std::string_view value) {
  const auto* const found = std::ranges::find(kPrimitives, type, &Primitive::type);
  return found == kPrimitives.end() || found->accepts(value) ? "" : found->expected;
}

}  // namespace levity::hl7
