#pragma once

#include <string>

#include "engine/options.hpp"
#include "parsers/xml/library.hpp"

namespace levity::transformers {

/// Calls `compile` with the path in the option `file`, and a reader of the XML files under the configuration's root.
/// Throws OptionFault.
void load_xml_file(const Options& options, FunctionRef<void(const std::string& path, xml::ReadFile read)> compile);

}  // namespace levity::transformers
