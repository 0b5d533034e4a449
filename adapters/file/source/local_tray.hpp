#pragma once

#include <memory>

#include "adapters/file/source/source_settings.hpp"
#include "adapters/file/source/takers.hpp"
#include "adapters/file/source/tray.hpp"
#include "engine/support/clock.hpp"
#include "engine/support/log.hpp"

namespace levity::file {

/// A folder that this machine has mounted. It lists no file that a rival takes too, and removes no marker that a rival
/// still needs.
std::unique_ptr<Tray> local_tray(SourceSettings settings, Clock clock, Log log, Rivals rivals = {});

}  // namespace levity::file
