#include "engine/step.hpp"

#include "engine/fault.hpp"

namespace levity {
namespace {

const Step& step_of(const Steps::Entry& entry, const Run& run) {
  const Step* stand_in = run.observer == nullptr || entry.name.empty() ? nullptr : run.observer->stand_in(entry.name);
  return stand_in == nullptr ? *entry.step : *stand_in;
}

}  // namespace

void Steps::apply_from(std::size_t index, const Context& context, Emit emit) const {
  if (index == entries_.size()) {
    emit(context.message);
    return;
  }
  const Entry& entry = entries_[index];
  Run& run = context.run;
  try {
    if (entry.when && !entry.when->test(context)) {
      apply_from(index + 1, context, emit);
      return;
    }
    if (run.observer != nullptr) {
      run.observer->entered(entry.label, context.message);
    }
    bool emitted = false;
    run.dropped_by = {};
    step_of(entry, run).apply(context, [&](Message& output) {
      emitted = true;
      if (run.observer != nullptr) {
        run.observer->emitted(entry.label, output);
      }
      apply_from(index + 1, {output, run}, emit);
    });
    if (!emitted && run.dropped_by.empty()) {
      run.dropped_by = entry.label;
      if (run.observer != nullptr) {
        run.observer->dropped(entry.label);
      }
    }
  } catch (Fault& fault) {
    fault.locate(entry.label);
    throw;
  }
}

void Steps::flush(Run& run, Emit emit) const {
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    step_of(entries_[index], run).flush(run, [&](Message& output) { apply_from(index + 1, {output, run}, emit); });
  }
}

}  // namespace levity
