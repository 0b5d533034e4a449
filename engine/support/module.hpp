#pragma once

#include <string>

namespace levity {

/// Loads `levity-NAME.so`, and gives what its function `extern "C" const void* levity_module()` returns.
///
/// A module holds the code that uses a heavy library, so that a process which has no use for it does not load it. It is
/// built with the program, calls the program's own functions, and is never unloaded. It is sought beside the program
/// and then in `../lib/levity`. Throws Fault.
const void* load_module(const std::string& name);

}  // namespace levity
