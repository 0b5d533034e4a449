#include "service/components.hpp"

#include "adapters/adapters.hpp"
#include "parsers/csv/format.hpp"
#include "parsers/fixed/format.hpp"
#include "parsers/hl7/format.hpp"
#include "parsers/json/format.hpp"
#include "parsers/text/format.hpp"
#include "parsers/xml/format.hpp"
#include "transformers/transformers.hpp"

namespace levity {

Registry all_components() {
  Registry registry;
  registry.formats = {
      hl7::component(),   json::component(),      csv::component(),        xml::component(),
      fixed::component(), text::text_component(), text::bytes_component(), json::row_component(),
  };
  registry.sources = {
      adapters::mllp_source(),     adapters::channel_source(),   adapters::file_source(),
      adapters::schedule_source(), adapters::tcp_source(),       adapters::database_source(),
      adapters::http_source(),     adapters::http_poll_source(), adapters::http_stream_source(),
  };
  registry.steps = {
      transformers::filter(),   transformers::set(),
      transformers::erase(),    transformers::insert(),
      transformers::renumber(), transformers::map(),
      transformers::each(),     transformers::choose(),
      transformers::split(),    transformers::build(registry.formats),
      transformers::use(),      transformers::dedupe(),
      transformers::convert(),  transformers::validate(),
      transformers::xsd(),      transformers::xslt(),
  };
  registry.destinations = {
      adapters::mllp_destination(),    adapters::tcp_destination(),      adapters::file_destination(),
      adapters::channel_destination(), adapters::database_destination(), adapters::http_destination(),
  };
  registry.resources = {adapters::databases()};
  return registry;
}

}  // namespace levity
