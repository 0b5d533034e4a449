#pragma once

#include <vector>

#include "engine/options.hpp"

/// The options that belong to no component.
namespace levity::config {

const std::vector<OptionSpec>& engine_options();
const std::vector<OptionSpec>& channel_options();
const std::vector<OptionSpec>& destination_options();
const std::vector<OptionSpec>& shared_file_options();

}  // namespace levity::config
