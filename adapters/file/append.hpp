#pragma once

#include <memory>

#include "adapters/file/settings.hpp"
#include "engine/destination.hpp"

namespace levity::file {

/// Adds messages to the ends of files. Neighbours that go to the same file share a write and a sync.
std::unique_ptr<Destination> open_appending(Settings settings, DestinationContext context);

}  // namespace levity::file
