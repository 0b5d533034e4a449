#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/message.hpp"

namespace levity::cli {

/// A message as it stood at some moment, to compare with later.
struct Snapshot {
  std::string format;
  std::vector<std::string> lines;
  TextPairs leaves;
  TextPairs variables;
  /// What HL7 calls the leaves, by their paths, and the segments, by their three letters.
  std::map<std::string, std::string> names;

  static Snapshot of(Message& message);
};

/// What differs, for a person to read. Where segments were added, removed or moved, it names those; otherwise, the
/// fields that changed.
std::vector<std::string> changes_between(const Snapshot& before, const Snapshot& after);

}  // namespace levity::cli
