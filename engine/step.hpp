#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/expression/expression.hpp"
#include "engine/run.hpp"

namespace levity {

/// Passes a message to the steps that follow, and returns when they are done with it.
using Emit = FunctionRef<void(Message&)>;

/// A filter or transformer. Several lanes may run one step at the same time.
///
/// A step runs on its lane's own thread, so one that must wait for something simply blocks, with a deadline, and
/// holds up only that lane. It throws Fault for a bad message, and TryLater to have the whole run repeated.
class Step {
 public:
  virtual ~Step() = default;

  /// Emits the message, changed in place, or any number of others.
  virtual void apply(const Context& context, Emit emit) const = 0;

  /// Emits what it has held back. Called at the end of a batch.
  virtual void flush(Run& /*run*/, Emit /*emit*/) const {}
};

/// A list of steps, which is itself a step.
class Steps final : public Step {
 public:
  struct Entry {
    std::shared_ptr<const Step> step;
    std::optional<Expression> when;
    /// Its place and kind, such as "channels/adt.yaml:12: set".
    std::string label;
    /// The user's name for it, if any; see Observer::stand_in.
    std::string name = {};
  };

  void add(Entry entry) { entries_.push_back(std::move(entry)); }
  bool empty() const { return entries_.empty(); }

  void apply(const Context& context, Emit emit) const override { apply_from(0, context, emit); }
  void flush(Run& run, Emit emit) const override;

 private:
  void apply_from(std::size_t index, const Context& context, Emit emit) const;

  std::vector<Entry> entries_;
};

}  // namespace levity
