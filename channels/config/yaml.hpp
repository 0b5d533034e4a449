#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "channels/config/diagnostics.hpp"

namespace levity::config {

/// YAML with its anchors and merges resolved. Every scalar is text as it was spelled: `007`, `NO` and `null` too.
struct Node {
  enum class Kind : std::uint8_t { kScalar, kList, kMap };

  Kind kind = Kind::kScalar;
  Place place = {};
  std::string text = {};
  /// Nothing was written, not even quotes.
  bool blank = false;
  /// A scalar without quotes that is not a block.
  bool unquoted = false;
  /// A list's items, or a map's values.
  std::vector<Node> items = {};
  std::vector<Node> keys = {};

  bool is_map() const { return kind == Kind::kMap; }
  bool is_list() const { return kind == Kind::kList; }
  const Node* find(std::string_view key) const;
  const Node* find_key(std::string_view key) const;

  /// Where byte `offset` of a scalar's text stands in the file.
  Place place_of(std::size_t offset) const;
};

/// Gives nothing if the file cannot be parsed. Whatever YAML would change in silence is reported as an error.
std::optional<Node> parse_yaml(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics);

}  // namespace levity::config
