#pragma once

#include <optional>
#include <string>
#include <vector>

#include "adapters/file/source/source_settings.hpp"
#include "adapters/file/source/tray.hpp"

// What a local folder holds. No link below it is followed. Failures are std::system_error.
namespace levity::file {

/// Of a regular file by its name in an open folder, or of the open file itself if `name` is empty.
std::optional<Stamp> stamp_of(int descriptor, const char* name);

struct Listing {
  std::vector<Listed> files;
  /// Why something was passed over that the user may expect to be read, in fixed wording.
  std::vector<std::string> omissions;
};

/// See Tray::list. Hidden folders, the archive, the error folder and any data folder are left out.
Listing list_folder(const SourceSettings& settings, FunctionRef<bool(const std::string&)> wanted,
                    const std::stop_token& stop);

}  // namespace levity::file
