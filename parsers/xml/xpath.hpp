#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/xml/tree.hpp"

/// An XPath as the user wrote it. Its names match more freely than in XPath 1.0, so Xalan gets a translation.
namespace levity::xml {

/// From prefix to namespace.
using Bindings = std::map<std::string, std::string, std::less<>>;

/// An element's name without a prefix matches in any namespace. A prefix that is bound matches its namespace, and any
/// other matches that prefix in the document.
struct NameTest {
  std::string prefix;
  std::string local;
  std::optional<std::string> uri = {};

  std::string spelled() const { return prefix.empty() ? local : prefix + ':' + local; }
  bool matches(const Node& node) const;
};

/// A step of a plain path: `.`, `..`, `@name`, or `name` with any of `[@key='value']` and then `[2]`.
struct PlainStep {
  enum class Axis : std::uint8_t { kSelf, kParent, kChild, kAttribute };

  Axis axis = Axis::kChild;
  NameTest name = {};
  std::vector<std::pair<NameTest, std::string>> keys = {};
  std::optional<std::size_t> position = {};
};

struct Xpath {
  /// Throws Fault for some mistakes, and leaves the rest to Xalan.
  static Xpath parse(std::string_view text, const Bindings& bindings);

  /// The whole, in XPath 1.0 without prefixes.
  std::string standard;
  /// The plain steps at its end.
  std::vector<PlainStep> steps;
  /// What stands before those, translated likewise. If nothing does, they start at the root or at the current node.
  std::string start;
  bool absolute = false;
};

}  // namespace levity::xml
