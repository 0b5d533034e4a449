#pragma once

#include <map>
#include <string>

#include "channels/definition.hpp"
#include "engine/store/store.hpp"

namespace levity {

/// Brings the store's queues in line with a configuration, and returns them by name. New ones start with new
/// messages, and disabled ones keep what they have. Throws Fault, and changes nothing, if a queue that has messages
/// waiting is no longer configured.
std::map<std::string, Queue> plan_queues(const Configuration& configuration, Store& store);

/// Text as one word of a command that is shown to the user.
std::string shell_word(const std::string& text);

}  // namespace levity
