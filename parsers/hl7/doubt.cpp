#include "parsers/hl7/doubt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "parsers/hl7/dictionary.hpp"

namespace levity::hl7 {
namespace {

/// Field, component and subcomponent. Each is zero where the path ends before it.
using Numbers = std::array<int, 3>;

/// How far a version follows a path: the first number that it lacks, and how many parts it has there.
struct Reach {
  std::size_t level = 0;
  int parts = 0;

  auto operator<=>(const Reach&) const = default;
};

/// Nothing if the version has all of the path.
std::optional<Reach> reach_in(const Dictionary& dictionary, const Definition& segment, const Numbers& numbers) {
  const Definition* owner = &segment;
  for (std::size_t level = 0; level < numbers.size() && numbers[level] > 0; ++level) {
    const PartDefinition* part = owner->part(numbers[level]);
    if (part == nullptr) {
      // A primitive value is its own first part.
      const int parts = std::max(1, static_cast<int>(owner->parts.size()));
      if (numbers[level] > parts) {
        return Reach{level, parts};
      }
      continue;
    }
    owner = part->type == kVaries ? nullptr : dictionary.type(part->type);
    if (owner == nullptr) {
      break;
    }
  }
  return std::nullopt;
}

/// Those with the same letters in another order are likelier than those with one letter wrong.
std::string similar_segments(const std::string& name) {
  constexpr std::size_t kMostSuggested = 4;
  std::set<std::string> swapped;
  std::set<std::string> mistyped;
  for (const std::string_view version : Dictionary::versions()) {
    for (const std::string& known : Dictionary::nearest(version).segment_names()) {
      const auto same = [&](std::size_t at) { return known.size() == name.size() && known[at] == name[at] ? 1 : 0; };
      if (const int kept = same(0) + same(1) + same(2); kept == 2) {
        mistyped.insert(known);
      } else if (kept == 1 && std::ranges::is_permutation(known, name)) {
        swapped.insert(known);
      }
    }
  }
  const std::set<std::string>& likely = swapped.empty() ? mistyped : swapped;
  if (likely.empty() || likely.size() > kMostSuggested) {
    return "a site's own segments start with Z";
  }
  return fmt::format("did you mean `{}`?", fmt::join(likely, "` or `"));
}

/// The path's first `levels` numbers, as in "PID-5.1".
std::string spell_to(const std::string& name, const Numbers& numbers, std::size_t levels) {
  return fmt::format("{}{}{}", name, levels > 0 ? "-" : "", fmt::join(numbers.begin(), numbers.begin() + levels, "."));
}

}  // namespace

std::optional<Fault> doubt_about(const Selector& path) {
  constexpr std::array kLevels{"field", "component", "subcomponent"};
  const std::string name = path.name == kNoName ? "" : spell(path.name);
  if (name.empty() || name.starts_with('Z')) {
    return std::nullopt;
  }
  const Numbers numbers{path.field, path.component, path.subcomponent};
  const auto versions = Dictionary::versions();
  std::optional<Reach> furthest;
  // The latest version has the most, so the others are seldom unpacked.
  for (const std::string_view version : std::views::reverse(versions)) {
    const Dictionary& dictionary = Dictionary::nearest(version);
    if (const Definition* segment = dictionary.segment(name)) {
      const auto reach = reach_in(dictionary, *segment, numbers);
      if (!reach || (reach->level == 0 && segment->open_ended())) {
        return std::nullopt;
      }
      furthest = std::max(furthest, reach);
    }
  }
  const std::string none = fmt::format("no version of HL7 from {} to {} has", versions.front(), versions.back());
  if (!furthest) {
    return Fault(fmt::format("{} a segment {}", none, name), similar_segments(name));
  }
  return Fault(fmt::format("{} {}", none, spell_to(name, numbers, furthest->level + 1)),
               fmt::format("{} has at most {} {}{}", spell_to(name, numbers, furthest->level), furthest->parts,
                           kLevels[furthest->level], furthest->parts == 1 ? "" : "s"));
}

}  // namespace levity::hl7
