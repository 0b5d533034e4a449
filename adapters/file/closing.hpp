#pragma once

#include "adapters/file/settings.hpp"
#include "adapters/file/spool.hpp"
#include "engine/destination.hpp"

namespace levity::file {

/// Makes a batch's file appear, and removes the batch from the spool. Wherever that is cut short, doing it again gives
/// the file exactly once, even if a consumer has taken it meanwhile. Throws TryLater or std::system_error.
///
/// The file is written as a draft, the spool notes the draft, and the draft is renamed. So the rename is the one
/// moment at which the batch is published, and a noted draft that is gone proves that it was.
void close_batch(Batch batch, Spool& spool, const Settings& settings, const DestinationContext& context);

/// Throws std::system_error if a file of this name could not be made now. Makes nothing.
void check_writable(const std::filesystem::path& file);

}  // namespace levity::file
