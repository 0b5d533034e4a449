#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace levity {

/// A regular expression (RE2): matching takes time in proportion to the text, whatever the pattern.
class Pattern {
 public:
  /// Throws Fault for a bad pattern.
  explicit Pattern(const std::string& source);

  bool found_in(std::string_view text) const;

  /// A group of the first match. By default that is group 1, or the whole match if the pattern has no group.
  std::optional<std::string> extract(std::string_view text, std::optional<int> group) const;

  /// Replaces every match. In `replacement`, \1 to \9 stand for groups.
  std::string replace(std::string text, const std::string& replacement) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace levity
