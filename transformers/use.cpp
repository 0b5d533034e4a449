#include "transformers/common.hpp"
#include "transformers/transformers.hpp"

namespace levity::transformers {
namespace {

class Use final : public Step {
 public:
  explicit Use(SharedSteps shared) : shared_(std::move(shared)) {}

  void apply(const Context& context, Emit emit) const override {
    for (const Assignment& argument : shared_.arguments) {
      assign(argument, context);
    }
    shared_.steps.apply(context, emit);
  }

  void flush(Run& run, Emit emit) const override { shared_.steps.flush(run, emit); }

 private:
  SharedSteps shared_;
};

}  // namespace

StepComponent use() {
  return {{"use",
           "Runs [shared steps](../configuration.md#shared-steps) from the `steps/` folder.",
           R"(- use:
    steps: address-to
    with:
      application: EHR)",
           {{.name = "steps",
             .type = OptionType::kSharedSteps,
             .help = "The file's name, without `.yaml`.",
             .required = true},
            {"with", OptionType::kOwn, "A value for each of its parameters."}},
           "steps"},
          [](const Options& options) { return std::make_shared<Use>(options.get<SharedSteps>("steps")); }};
}

}  // namespace levity::transformers
