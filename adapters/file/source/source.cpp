#include <memory>
#include <utility>

#include "adapters/adapters.hpp"
#include "adapters/file/source/collector.hpp"
#include "adapters/file/source/local_tray.hpp"
#include "adapters/file/source/takers.hpp"
#include "adapters/polling/poller.hpp"
#include "engine/support/text.hpp"

namespace levity::adapters {

SourceComponent file_source() {
  const auto make = [takers = std::make_shared<file::Takers>()](const Options& options) -> SourceFactory {
    const auto settings = file::SourceSettings::from(options);
    const auto timetable = polling::Timetable::from(options, std::chrono::seconds(1));
    const auto open = [settings, timetable, takers](const SourceContext& context) {
      auto tray = file::local_tray(settings, context.clock, context.log, takers->join(settings));
      return polling::make_poller(context, timetable, file::collector(settings, std::move(tray)));
    };
    return {open, std::filesystem::path(settings.glob).extension(), settings.folder / ascii_lower(settings.glob)};
  };
  return {{"file",
           "Reads the files that arrive in a folder, and then archives them. See [Reading files](../reading-files.md).",
           "source:\n  file:\n    folder: in/results\n    glob: \"*.hl7\"",
           concatenate({file::SourceSettings::specs(), polling::Timetable::specs("1s")})},
          make};
}

}  // namespace levity::adapters
