#include "transformers/common.hpp"
#include "transformers/transformers.hpp"

namespace levity::transformers {

StepComponent filter() {
  return {
      .spec = {"filter",
               "Keeps the message if the condition holds. A dropped message stays in the store, marked as filtered.",
               R"(- filter: MSH-9.1 in ["ADT", "ORU"] and PID-3.1 != "")",
               {{.name = "keep", .type = OptionType::kCondition, .help = "The condition.", .required = true}},
               "keep"},
      .make =
          [](const Options& options) {
            return step_from([keep = options.get<Expression>("keep")](const Context& context, Emit emit) {
              if (keep.test(context)) {
                emit(context.message);
              }
            });
          },
      .whole_message = always};
}

}  // namespace levity::transformers
