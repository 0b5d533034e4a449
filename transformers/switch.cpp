#include <algorithm>

#include "transformers/common.hpp"
#include "transformers/transformers.hpp"

namespace levity::transformers {
namespace {

class Switch final : public Step {
 public:
  explicit Switch(const Options& options) {
    for (const Options& each : options.get<std::vector<Options>>("cases")) {
      if (!cases_.empty() && !cases_.back().when) {
        throw OptionFault("cases", "only the last case may be without `when`");
      }
      cases_.push_back({each.find<Expression>("when"), each.get<Steps>("steps")});
    }
  }

  void apply(const Context& context, Emit emit) const override {
    const auto chosen =
        std::ranges::find_if(cases_, [&](const Case& each) { return !each.when || each.when->test(context); });
    if (chosen == cases_.end()) {
      emit(context.message);
    } else {
      chosen->steps.apply(context, emit);
    }
  }

  void flush(Run& run, Emit emit) const override {
    for (const Case& each : cases_) {
      each.steps.flush(run, emit);
    }
  }

 private:
  struct Case {
    std::optional<Expression> when;
    Steps steps;
  };

  std::vector<Case> cases_;
};

}  // namespace

StepComponent choose() {
  return {
      {"switch",
       "Runs the steps of the first case whose condition holds. If none does, the message goes on unchanged.",
       R"(- switch:
    - when: PV1-2 == "I"
      steps:
        - set: {MSH-6: WARD}
    - steps:
        - set: {MSH-6: CLINIC})",
       {{.name = "cases",
         .type = OptionType::kObjects,
         .help = "The cases, in order.",
         .required = true,
         .members = {{"when", OptionType::kCondition, "The last case may leave it out, and then takes all the rest."},
                     {.name = "steps", .type = OptionType::kSteps, .help = "Its steps.", .required = true}}}},
       "cases"},
      [](const Options& options) { return std::make_shared<Switch>(options); }};
}

}  // namespace levity::transformers
