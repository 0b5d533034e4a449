#include <algorithm>

#include "transformers/common.hpp"
#include "transformers/transformers.hpp"

namespace levity::transformers {

StepComponent build(const std::vector<FormatComponent>& formats) {
  ComponentSpec spec{
      "build",
      "Replaces the message by a new one. Expressions read the old one, and variables carry over. A path "
      "that fills a whole field or line keeps its structure, and a list gives repetitions or lines.",
      R"(- build:
    hl7: |
      MSH|^~\&|LEVITY||EHR||${now()}||ADT^A08^ADT_A01|${control_id()}|P|2.5.1
      PID|1||${PID-3[*]}||${PID-5.1}^${PID-5.2}
      ${NK1[*]})",
      {}};
  std::vector<std::string> names;
  for (const FormatComponent& format : formats) {
    names.push_back(format.name);
    spec.options.push_back({format.name, OptionType::kTemplate, "The new message, in this format."});
  }
  const auto make = [formats, names](const Options& options) {
    const std::string name = options.one_of(names);
    const FormatPtr format = std::ranges::find(formats, name, &FormatComponent::name)->format;
    const auto& content = options.get<Template>(name);
    if (!content.prefix().empty()) {
      format->build(content.outline());  // Shows up mistakes in the literal text while loading.
    }
    return edit_from([format, content](const Context& context) {
      content.fill(context, [&](Pieces pieces) { context.message.document = format->build(pieces); });
    });
  };
  return {std::move(spec), make, true};
}

}  // namespace levity::transformers
