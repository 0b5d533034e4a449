#include "parsers/xml/document.hpp"
#include "transformers/common.hpp"
#include "transformers/transformers.hpp"
#include "transformers/xml_files.hpp"

namespace levity::transformers {

StepComponent xsd() {
  return {{"xsd",
           "Fails an XML message that does not fit a [schema](../xml.md#validating), with the line and column of each "
           "error. The message is not changed.",
           "# The schema is a file of the configuration.\n- xsd: schemas/order.xsd",
           {{.name = "file",
             .type = OptionType::kFile,
             .help = "The schema, in XML Schema 1.0. What it includes or imports must be in the configuration too.",
             .required = true}},
           "file"},
          [](const Options& options) {
            std::shared_ptr<const xml::Schema> schema;
            load_xml_file(options, [&](const std::string& path, xml::ReadFile read) {
              schema = xml::library().schema(path, read);
            });
            return edit_from([schema](const Context& context) {
              schema->validate(*xml::XmlDocument::of(*context.message.document).text());
            });
          }};
}

}  // namespace levity::transformers
