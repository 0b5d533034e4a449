#include "transformers/common.hpp"
#include "transformers/transformers.hpp"

namespace levity::transformers {

StepComponent each() {
  return {{"each",
           "Runs steps once for each segment or repetition. Inside, a path means the current one, its group or its "
           "owners; a path that starts with `/` means the whole message.",
           R"(- each:
    of: OBX
    steps:
      - set:
          OBX-14: ${default(OBX-14, OBR-7)})",
           {{.name = "of",
             .type = OptionType::kPath,
             .help = "The segments or the field. Without an index, every one.",
             .required = true},
            with_option(),
            {.name = "steps",
             .type = OptionType::kInnerSteps,
             .help = "The steps. Those that act on a whole message, such as `filter`, are refused.",
             .required = true}}},
          [](const Options& options) {
            return edit_from([of = checked_path(options, "of", Path::Use::kSelect), with = grouping(options),
                              steps = options.get<Steps>("steps")](const Context& context) {
              loop(*of, context, with, [&] { steps.apply(context, [](Message&) {}); });
            });
          }};
}

}  // namespace levity::transformers
