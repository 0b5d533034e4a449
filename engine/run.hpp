#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "engine/message.hpp"

namespace levity {

/// What steps remember from one message to the next. Each received message gets its own view of it. What a run
/// remembers is kept only if the run succeeds, in the same commit as its outcome.
class Memory {
 public:
  virtual ~Memory() = default;

  /// Throws TryLater.
  virtual std::optional<std::string> recall(const std::string& key) = 0;
  /// It may be forgotten once no message received before `until` is waiting.
  virtual void remember(std::string key, std::string value, Time until) = 0;

  /// Whether `step` meets this key for the first time among the parts of one received message.
  bool first_sight(const void* step, std::string key) { return seen_.emplace(step, std::move(key)).second; }

 private:
  std::set<std::pair<const void*, std::string>> seen_;
};

class Step;

/// Watches a run, for `levity try` and `levity test`.
class Observer {
 public:
  virtual ~Observer() = default;

  /// A step is given a message, gives one out, or has finished without giving out any.
  virtual void entered(const std::string& step, Message& message) = 0;
  virtual void emitted(const std::string& step, Message& message) = 0;
  virtual void dropped(const std::string& step) = 0;
  virtual void warn(const std::string& warning) = 0;

  /// What runs in place of the step that the user has given this name, or nullptr for the step itself.
  virtual const Step* stand_in(const std::string& /*name*/) { return nullptr; }
};

/// What `$` stands for inside a loop or a condition. Its paths define it.
struct Focus;

/// One pass of one received message through a list of steps.
///
/// A run is repeatable: with the same origin and seed, steps give the same bytes. So a lane that has fallen behind,
/// or has been restarted, works outputs out again instead of storing them.
struct Run {
  const Received& origin;
  const Zone& zone;
  /// Tells this run from every other, of any message in any store. Generated ids derive from it.
  std::uint64_t seed = 0;
  Memory* memory = nullptr;
  Observer* observer = nullptr;

  const Focus* focus = nullptr;
  /// Which turn the innermost loop is in, from 1.
  std::int64_t position = 0;
  std::uint64_t ids_drawn = 0;
  /// The last step that gave out nothing.
  std::string_view dropped_by = {};
};

struct Context {
  Message& message;
  Run& run;
};

}  // namespace levity
