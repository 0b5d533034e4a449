#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace levity {

/// Named texts in a fixed order.
using TextPairs = std::vector<std::pair<std::string, std::string>>;

std::string json_string(std::string_view text);
void append_json_string(std::string& out, std::string_view text);

/// A flat JSON object whose values are strings, and back.
std::string to_json(const TextPairs& pairs);
TextPairs pairs_from_json(std::string_view json);

}  // namespace levity
