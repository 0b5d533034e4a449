#pragma once

#include <any>
#include <string>

#include "engine/options.hpp"

namespace levity::config {

/// Reads an option whose value is one piece of text that holds no expression. Throws Fault.
std::any read_scalar(const OptionSpec& spec, const std::string& text);

}  // namespace levity::config
