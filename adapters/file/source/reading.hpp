#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "adapters/file/source/place.hpp"
#include "adapters/polling/feed.hpp"

namespace levity::file {

/// What a log says of a file. Its name may be a patient's.
std::string alias_of(const Stamp& stamp);

/// Gives `take` each message of a file that lies beyond `place`, with `place` already moved past it. If the file's
/// first messages are not the ones that `place` knows, it gives them all.
///
/// Returns whether it came to the end; otherwise the file is changing or the engine is stopping. Throws Fault if the
/// content cannot be read on, and std::system_error if the file cannot.
bool read_on(const Listed& file, const Input& input, const polling::Feed::Context& context, Place& place,
             FunctionRef<void(Arrival)> take);

}  // namespace levity::file
