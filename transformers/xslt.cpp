#include <array>

#include "parsers/lineage.hpp"
#include "parsers/xml/document.hpp"
#include "parsers/xml/format.hpp"
#include "transformers/common.hpp"
#include "transformers/transformers.hpp"
#include "transformers/xml_files.hpp"

namespace levity::transformers {
namespace {

std::shared_ptr<const Step> make(const Options& options) {
  std::shared_ptr<const xml::Stylesheet> stylesheet;
  load_xml_file(options, [&](const std::string& path, xml::ReadFile read) {
    stylesheet = xml::library().stylesheet(path, read);
  });
  return edit_from(
      [stylesheet, input = xml::format(), output = options.get<FormatPtr>("output"),
       parameters = options.find<NamedTemplates>("parameters").value_or(NamedTemplates())](const Context& context) {
        TextPairs values;
        for (const auto& [name, value] : parameters) {
          values.emplace_back(name, value.value(context).text());
        }
        const std::unique_ptr<Document> source = levity::convert(*context.message.document, *input);
        const std::string result = stylesheet->transform(*xml::XmlDocument::of(*source).text(), values);
        try {
          replace_document(context.message, output->build(std::array{Piece{result, std::nullopt}}));
        } catch (const Fault& fault) {
          throw Fault("the stylesheet's result does not fit `output`: " + fault.cause(), fault.detail());
        }
      });
}

}  // namespace

StepComponent xslt() {
  using enum OptionType;
  return {{"xslt",
           "Replaces the message by what a [stylesheet](../xml.md#transforming) makes of it. A message that is not XML "
           "is converted first.",
           R"(# The stylesheet is a file of the configuration.
- xslt:
    file: xslt/order-to-orm.xsl
    parameters:
      id: ${control_id()}
    output: hl7)",
           {{.name = "file",
             .type = kFile,
             .help = "The stylesheet, in XSLT 1.0. What it includes or imports must be in the configuration too.",
             .required = true},
            {"parameters", kTemplates, "A text for each `xsl:param`, by its name."},
            {"output", kFormat, "The format of the result.", "xml"}},
           "file"},
          make,
          always};
}

}  // namespace levity::transformers
