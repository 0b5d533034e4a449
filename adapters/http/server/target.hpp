#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/support/json.hpp"

namespace levity::http::server {

/// A request's path and query, decoded.
///
/// Characters that a URL should have escaped are taken as they are. Clients leave `|`, `^` and brackets in queries,
/// as in FHIR's `identifier=system|value`, and Boost.URL refuses those.
struct Target {
  static constexpr std::size_t kMostInQuery = 200;

  std::string path;
  /// A slash at the end makes no difference to these.
  std::vector<std::string> segments;
  /// The values of a name that repeats are joined by ",".
  TextPairs query;

  /// Throws Refusal.
  static Target parse(std::string_view text);
};

/// A path such as `/patients`, `/patients/{mrn}` or `/files/*`.
class PathPattern {
 public:
  /// The parameter that `*` gives.
  static constexpr std::string_view kRest = "rest";

  /// Throws Fault.
  explicit PathPattern(std::string text);

  /// Its parameters, if the target has this path.
  std::optional<TextPairs> match(const Target& target) const;
  /// At the first segment where they differ, a word comes before a parameter, and that before `*`.
  bool more_specific_than(const PathPattern& other) const;

  const std::string& text() const { return text_; }
  /// The same for all patterns that match the same paths.
  std::string shape() const;

 private:
  enum class Kind : std::uint8_t { kWord, kParameter, kRest };

  struct Segment {
    Kind kind;
    std::string text;
  };

  void add(std::string_view text);

  std::string text_;
  std::vector<Segment> segments_;
};

}  // namespace levity::http::server
