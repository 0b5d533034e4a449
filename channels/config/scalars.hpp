#pragma once

#include <any>
#include <cstdint>
#include <map>
#include <string>

#include "engine/options.hpp"

namespace levity::config {

/// By name in small letters, each as a count of the smallest.
using Units = std::map<std::string, std::int64_t, std::less<>>;
Units duration_units();
Units size_units();

/// Reads an option whose value is one piece of text that holds no expression. Throws Fault.
std::any read_scalar(const OptionSpec& spec, const std::string& text);

}  // namespace levity::config
