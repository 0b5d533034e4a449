#pragma once

#include "engine/registry.hpp"

namespace levity::csv {

FormatComponent component();

/// The option `line_end`, which formats of rows share, and its bytes.
OptionSpec line_end_option();
std::string line_end_from(const Options& options);

}  // namespace levity::csv
