#include "transformers/common.hpp"
#include "transformers/transformers.hpp"

namespace levity::transformers {

StepComponent renumber() {
  return {
      {"renumber",
       "Numbers segments from 1, in field 1 or in the field named. The count starts again under each owner, so each "
       "OBR's results start at 1. With `/OBX` it runs through the whole message.",
       "- renumber: [OBX, NTE]",
       {{.name = "paths", .type = OptionType::kPaths, .help = "The segments.", .required = true}},
       "paths"},
      [](const Options& options) {
        return edit_from([paths = checked_paths(options, "paths", Path::Use::kRenumber)](const Context& context) {
          for (const PathPtr& path : paths) {
            path->renumber(context);
          }
        });
      }};
}

}  // namespace levity::transformers
