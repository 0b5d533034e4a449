#include "parsers/hl7/findings.hpp"

#include <utility>

#include "engine/support/text.hpp"

namespace levity::hl7 {

const std::map<int, std::string_view>& error_codes() {
  static const std::map<int, std::string_view> codes{
      {100, "Segment sequence error"},    {101, "Required field missing"},    {102, "Data type error"},
      {103, "Table value not found"},     {200, "Unsupported message type"},  {201, "Unsupported event code"},
      {202, "Unsupported processing id"}, {203, "Unsupported version id"},    {204, "Unknown key identifier"},
      {205, "Duplicate key identifier"},  {206, "Application record locked"}, {207, "Application internal error"}};
  return codes;
}

std::string describe(const Finding& finding) {
  return finding.place.empty() ? finding.text : finding.place + ": " + finding.text;
}

void Findings::add(std::string place, int code, std::string_view text) {
  constexpr std::size_t kLongestText = 250;
  overflowed_ = list_.size() == kMost;
  if (!overflowed_) {
    list_.push_back({std::move(place), code, std::string(shorten(text, kLongestText))});
  }
}

}  // namespace levity::hl7
