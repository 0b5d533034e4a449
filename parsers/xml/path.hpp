#pragma once

#include "engine/expression/scanner.hpp"
#include "engine/path.hpp"

namespace levity::xml {

/// `xpath("...", xmlns:p="...")[*]`, as Format::compile takes it. Throws SyntaxFault.
PathPtr compile_xpath(Scanner& scanner);

}  // namespace levity::xml
