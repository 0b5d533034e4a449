#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/fault.hpp"

namespace levity::hl7 {

/// The error codes of HL7's table 0357, with their names.
const std::map<int, std::string_view>& error_codes();

/// Its place and its text.
std::string describe(const Finding& finding);

/// The first findings about one message. Whoever looks for more can stop once it has `overflowed`.
class Findings {
 public:
  static constexpr std::size_t kMost = 100;

  /// Long text is cut short.
  void add(std::string place, int code, std::string_view text);

  const std::vector<Finding>& list() const { return list_; }
  bool overflowed() const { return overflowed_; }

 private:
  std::vector<Finding> list_;
  bool overflowed_ = false;
};

}  // namespace levity::hl7
