#pragma once

#include <memory>

#include "adapters/file/batch_settings.hpp"
#include "engine/destination.hpp"

namespace levity::file {

/// Gathers messages in the context's folder, and publishes each batch as a file when it is due. A message is delivered
/// once it is durable there. One that comes again after a crash is known by its key, and is not added twice.
std::unique_ptr<Destination> open_batching(Settings settings, BatchSettings batching, DestinationContext context);

}  // namespace levity::file
