#include "transformers/common.hpp"
#include "transformers/transformers.hpp"

namespace levity::transformers {

StepComponent erase() {
  return {{"delete",
           "Removes segments with what they own, removes repetitions, and empties components. A path without an index "
           "means every one.",
           R"(- delete:
    - NK1
    - OBX[* OBX-11 == "X"]
    - PID-19)",
           {{.name = "paths", .type = OptionType::kPaths, .help = "What to remove, in order.", .required = true},
            with_option()},
           "paths"},
          [](const Options& options) {
            return edit_from([paths = checked_paths(options, "paths", Path::Use::kErase),
                              with = grouping(options)](const Context& context) {
              for (const PathPtr& path : paths) {
                path->erase(context, with);
              }
            });
          }};
}

}  // namespace levity::transformers
