#pragma once

#include <memory>

#include "adapters/file/source/source_settings.hpp"
#include "adapters/file/source/tray.hpp"
#include "adapters/polling/feed.hpp"

namespace levity::file {

/// The poll of a file source, on any kind of tray. For each file, in this order and each step durably:
///
/// 1. Its messages are stored, each load with the Place that it reaches. Small files share a load.
/// 2. It is moved or deleted. Until then its Place keeps it from being stored again.
/// 3. Its Place is cleared, so that even the very same file is new if it is put back.
polling::Poll collector(SourceSettings settings, std::unique_ptr<Tray> tray);

}  // namespace levity::file
