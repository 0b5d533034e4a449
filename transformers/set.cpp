#include "transformers/common.hpp"
#include "transformers/transformers.hpp"

namespace levity::transformers {

StepComponent set() {
  return {{"set",
           "Writes fields and variables, from top to bottom. A missing field or segment is created.",
           R"(- set:
    var.site: ${upper(MSH-4)}
    MSH-5: DOWNSTREAM
    PV1-3: ICU^01^${var.site}
    PID-2: ${PID-3})",
           {{.name = "values",
             .type = OptionType::kAssignments,
             .help = "Paths or `var.NAME`, each with its value.",
             .required = true}},
           "values"},
          [](const Options& options) {
            return edit_from([values = options.get<std::vector<Assignment>>("values")](const Context& context) {
              for (const Assignment& assignment : values) {
                assign(assignment, context);
              }
            });
          }};
}

}  // namespace levity::transformers
