#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "engine/options.hpp"
#include "parsers/hl7/findings.hpp"

namespace levity::transformers {

/// One of a site's own rules in `validate`, for a message of any format.
class Rule {
 public:
  static std::vector<OptionSpec> specs();

  /// Throws Fault.
  explicit Rule(const Options& options);
  /// Only that the field is required.
  explicit Rule(PathPtr field) : field_(std::move(field)), required_(true) {}

  /// What cannot be worked out for the message, such as `number("x")`, is a finding too.
  void check(const Context& context, hl7::Findings& findings) const;

 private:
  using PlaceOf = FunctionRef<std::string()>;
  using Report = FunctionRef<void(const std::string& place, int code, const std::string& text)>;

  void check_once(const Context& context, hl7::Findings& findings) const;
  void check_value(const Value& value, PlaceOf place, Report report) const;
  /// Where the rule is looking. `path` may be null.
  std::string place_of(const Path* path, const Context& context) const;

  PathPtr of_;
  Grouping with_;
  std::optional<Expression> when_;
  PathPtr field_;
  bool required_ = false;
  std::optional<std::unordered_set<std::string>> values_;
  std::optional<std::size_t> max_length_;
  std::optional<Expression> condition_;
  std::optional<Template> message_;
  std::optional<int> code_;
};

}  // namespace levity::transformers
