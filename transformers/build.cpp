#include <algorithm>
#include <map>

#include "engine/support/text.hpp"
#include "parsers/json/format.hpp"
#include "parsers/lineage.hpp"
#include "transformers/common.hpp"
#include "transformers/transformers.hpp"

namespace levity::transformers {

StepComponent build(const std::vector<FormatComponent>& formats) {
  ComponentSpec spec{
      "build",
      "Replaces the message by a new one, from a [template](../formats.md#building-a-message) with loops and "
      "conditions. Expressions read the old message, and variables carry over. Each value is escaped for its place.",
      R"(- build:
    hl7: |
      MSH|^~\&|LEVITY||EHR||${now()}||ADT^A08^ADT_A01|${control_id()}|P|2.5.1
      PID|1||${PID-3[*]}||${PID-5.1}^${PID-5.2}
      ${for NK1}
      NK1|${position()}|${NK1-2}
      ${end}
- build:
    json:
      mrn: ${PID-3.1}
      relatives:
        - $for: NK1
          $if: exists(NK1-2)
          name: ${NK1-2.1})",
      {}};
  std::map<std::string, FormatPtr> by_name;
  for (const FormatComponent& format : formats) {
    if (format.plain) {
      by_name.emplace(format.spec.name, format.plain);
      spec.options.push_back({format.spec.name, format.structured ? OptionType::kContent : OptionType::kTemplate,
                              "The new message, in this format."});
    }
  }
  const auto make = [by_name](const Options& options) {
    const std::string name = options.one_of(keys_of(by_name));
    const FormatPtr& format = by_name.at(name);
    const auto& content = options.get<Template>(name);
    if (!content.prefix().empty()) {
      format->build(content.outline());  // Shows up mistakes in the literal text while loading.
    }
    return edit_from([format, content](const Context& context) {
      content.fill(context, [&](Pieces pieces) {
        replace_document(context.message, content.is_structure()
                                              ? levity::convert(*json::document_of(*lone_value(pieces)), *format)
                                              : format->build(pieces));
      });
    });
  };
  return {std::move(spec), make, always};
}

}  // namespace levity::transformers
