#include "parsers/lineage.hpp"
#include "transformers/common.hpp"
#include "transformers/transformers.hpp"

namespace levity::transformers {

StepComponent split() {
  return {
      .spec = {"split",
               "Makes one message of each segment, with what it owns, its owners, and all that is common. Each part "
               "keeps the same MSH-10 unless a later step sets it, as with `${control_id()}`. A message without "
               "such a segment is filtered.",
               "- split: OBX",
               {{.name = "of",
                 .type = OptionType::kPath,
                 .help = "The segments. Without an index, every one.",
                 .required = true},
                with_option()},
               "of"},
      .make =
          [](const Options& options) {
            return step_from([of = checked_path(options, "of", Path::Use::kSplit), with = grouping(options)](
                                 const Context& context, Emit emit) {
              for (auto& document : of->split(context, with)) {
                Message part{with_past_of(*context.message.document, std::move(document)), context.message.variables};
                emit(part);
              }
            });
          },
      .whole_message = always};
}

}  // namespace levity::transformers
