#include "service/testing/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "engine/support/text.hpp"
#include "service/testing/outputs.hpp"
#include "service/testing/play.hpp"
#include "service/testing/specs.hpp"

namespace levity::cli {
namespace {

using config::Node;
using enum Ending::Kind;

/// Of problems in one test, and of causes in one problem.
constexpr std::size_t kMostShown = 10;

const std::string& status_of(Ending::Kind kind) { return status_names().at(static_cast<std::size_t>(kind)); }

/// Statuses in order, with those that repeat counted.
class Tally {
 public:
  void add(Ending::Kind kind, std::size_t count) {
    if (!runs_.empty() && runs_.back().first == kind) {
      runs_.back().second += count;
    } else if (count > 0) {
      runs_.emplace_back(kind, count);
    }
  }

  bool operator==(const Tally& other) const = default;

  std::string text() const {
    std::string text;
    for (const auto& [kind, count] : std::span(runs_).first(std::min(runs_.size(), kMostShown))) {
      text += fmt::format("{}{} {}", text.empty() ? "" : ", then ", count, status_of(kind));
    }
    return runs_.empty() ? "no message" : text + (runs_.size() > kMostShown ? ", ..." : "");
  }

 private:
  std::vector<std::pair<Ending::Kind, std::size_t>> runs_;
};

/// A value as a test spells it: every scalar but null is text.
Value value_of(const Node& node) {
  Value::Object parts;
  std::ranges::transform(node.keys, std::back_inserter(parts.names), &Node::text);
  std::ranges::transform(node.items, std::back_inserter(parts.values), value_of);
  if (node.kind != Node::Kind::kScalar) {
    return node.is_map() ? Value(std::move(parts)) : Value(std::move(parts.values));
  }
  return node.unquoted && node.text == "null" ? Value(Value::Null()) : Value(node.text);
}

/// Like JSON, but with numbers as text. Two values are the same if this is.
std::string spelled(const Value& value) {
  Lines parts;
  if (const auto* list = value.as<Value::List>()) {
    std::ranges::transform(*list, std::back_inserter(parts), spelled);
    return fmt::format("[{}]", fmt::join(parts, ", "));
  }
  if (const auto* object = value.as<Value::Object>()) {
    for (std::size_t i = 0; i < object->names.size(); ++i) {
      parts.push_back(json_string(object->names[i]) + ": " + spelled(object->values[i]));
    }
    std::ranges::sort(parts);
    return fmt::format("{{{}}}", fmt::join(parts, ", "));
  }
  return value.is<Value::Null>() ? "null" : json_string(value.bytes());
}

Lines field_difference(const ExpectedField& field, const Context& context) {
  const std::string expected = spelled(value_of(field.value));
  try {
    const std::string actual = spelled(field.expression(context));
    return actual == expected ? Lines() : contrast(expected, actual);
  } catch (const Fault& fault) {
    return {"cannot be read: " + fault.describe()};
  }
}

/// Adds why each message of that kind was not delivered.
void add_causes(Lines& lines, const std::vector<Observed>& all, Ending::Kind kind, bool inherited_too) {
  for (const Observed& each : all) {
    if (each.ending.kind == kind && (inherited_too || !each.inherited) && lines.size() < kMostShown) {
      lines.push_back(
          fmt::format("{}: {} {}", each.source, kind == kFiltered ? "filtered by" : "failed:", each.ending.cause));
    }
  }
}

class Judge {
 public:
  Judge(const ChannelDefinition& channel, const Registry& registry) : channel_(channel), registry_(registry) {}

  std::vector<Problem> run(const Case& test) && {
    try {
      Observations seen = play(test, channel_);
      for (const std::string& step : seen.unmocked) {
        add(test.place, "mock", {fmt::format("a message came to `{}` that none of its mocks is for", step)});
      }
      for (const Target& target : test.targets) {
        check_target(target, seen.endings[target.destination]);
      }
      for (const std::string& place : places_in(channel_)) {
        check_unnamed(test, place, seen.endings[place]);
      }
    } catch (const TryLater& wait) {
      add(test.place, "a step has to wait", {wait.what(), "give it a `name:`, and mock it"});
    }
    if (left_out_ > 0) {
      problems_.push_back({test.place, "and " + counted(left_out_, "more problem"), {}});
    }
    return std::move(problems_);
  }

 private:
  void add(const config::Place& place, const std::string& subject, Lines lines) {
    if (lines.empty()) {
      return;
    }
    if (problems_.size() == kMostShown) {
      ++left_out_;
      return;
    }
    std::ranges::transform(lines, lines.begin(), printable);
    problems_.push_back({place, printable(subject), std::move(lines)});
  }

  /// A failure is never passed over, even at a destination that the test does not name.
  void check_unnamed(const Case& test, const std::string& destination, const std::vector<Observed>& all) {
    if (std::ranges::count(test.targets, destination, &Target::destination) == 0) {
      Lines causes;
      add_causes(causes, all, kFailed, false);
      add(test.place, destination + ", where no failure is expected", std::move(causes));
    }
  }

  void check_target(const Target& target, std::vector<Observed>& all) {
    const bool counts_filtered = std::ranges::count(target.expectations, kFiltered, &Expectation::kind) > 0;
    std::vector<Observed*> compared;
    Tally actual;
    for (Observed& each : all) {
      if (counts_filtered || each.ending.kind != kFiltered) {
        compared.push_back(&each);
        actual.add(each.ending.kind, 1);
      }
    }
    Tally expected;
    for (const Expectation& expectation : target.expectations) {
      expected.add(expectation.kind, expectation.count);
    }
    if (expected != actual) {
      add(target.place, name_of(target), explain(target, expected, all));
      return;
    }
    std::size_t first = 0;
    for (const Expectation& expectation : target.expectations) {
      check_messages(target, expectation, compared, first);
      first += expectation.count;
    }
  }

  static std::string name_of(const Target& target) {
    return target.destination.empty() ? "channel" : target.destination;
  }

  Lines explain(const Target& target, const Tally& expected, const std::vector<Observed>& all) const {
    Tally actual;
    for (const Observed& each : all) {
      actual.add(each.ending.kind, 1);
    }
    Lines causes;
    add_causes(causes, all, kFailed, true);
    add_causes(causes, all, kFiltered, true);
    Lines lines{"expected  " + expected.text()};
    add_section(lines, "got       " + actual.text(), causes);
    const auto destination = std::ranges::find(channel_.destinations, target.destination, &DestinationDefinition::name);
    if (destination != channel_.destinations.end() && !destination->enabled) {
      lines.emplace_back("this destination has `enabled: false`");
    }
    return lines;
  }

  /// Those that `expectation` is about, from `all[first]` on.
  void check_messages(const Target& target, const Expectation& expectation, const std::vector<Observed*>& all,
                      std::size_t first) {
    std::optional<OutputComparison> outputs;
    for (std::size_t index = 0; index < expectation.count; ++index) {
      Observed& observed = *all[first + index];
      const std::string which = all.size() == 1 ? "" : fmt::format(", message {} of {}", first + index + 1, all.size());
      const std::string subject = fmt::format("{}{} (from {})", name_of(target), which, observed.source);
      if (observed.ending.kind != kDelivered) {
        add(expectation.place, subject, cause_difference(expectation, observed.ending));
        continue;
      }
      Run run{*observed.origin, channel_.zone};
      Message& message = observed.ending.message;
      check_fields(expectation, subject, {message, run});
      if (!expectation.output) {
        continue;
      }
      try {
        if (!outputs) {
          outputs.emplace(expectation, *expectation.output, *message.document, channel_, registry_);
        }
        add(expectation.output->place, subject, outputs->differences(index, *message.document, run));
      } catch (const Fault& fault) {
        add(expectation.output->place, subject,
            {fmt::format("`output` cannot be compared as {}: {}", message.document->format(), fault.describe())});
        return;
      }
    }
  }

  static Lines cause_difference(const Expectation& expectation, const Ending& ending) {
    if (ending.cause.find(expectation.cause) != std::string::npos) {
      return {};
    }
    return {"expected  a cause with " + quote(expectation.cause), "got       " + ending.cause};
  }

  void check_fields(const Expectation& expectation, const std::string& subject, const Context& context) {
    Lines lines;
    const config::Place* place = &expectation.place;
    for (const ExpectedField& field : expectation.fields) {
      if (const Lines difference = field_difference(field, context); !difference.empty()) {
        place = lines.empty() ? &field.value.place : place;
        add_section(lines, field.source, difference);
      }
    }
    add(*place, subject, std::move(lines));
  }

  const ChannelDefinition& channel_;
  const Registry& registry_;
  std::vector<Problem> problems_;
  std::size_t left_out_ = 0;
};

}  // namespace

std::vector<Problem> judge(const Case& test, const ChannelDefinition& channel, const Registry& registry) {
  return Judge(channel, registry).run(test);
}

}  // namespace levity::cli
