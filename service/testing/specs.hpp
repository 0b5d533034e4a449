#pragma once

#include <vector>

#include "engine/options.hpp"

/// The options of a test file, from the outside in.
namespace levity::cli {

const std::vector<OptionSpec>& suite_options();
const std::vector<OptionSpec>& case_options();
const std::vector<OptionSpec>& input_options();
const std::vector<OptionSpec>& response_options();
const std::vector<OptionSpec>& mock_options();
const std::vector<OptionSpec>& expectation_options();
/// Of an output, and among those of an input.
const std::vector<OptionSpec>& content_options();

/// In the order of Ending::Kind.
const std::vector<std::string>& status_names();

}  // namespace levity::cli
