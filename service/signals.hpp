#pragma once

namespace levity::cli {

/// Prepares a process that serves: SIGTERM and SIGINT are held for `await_stop_signal`, a hang-up, a broken pipe or
/// a file size limit does not end it, no core is dumped, and as many files may be open as is allowed.
/// Call it before any thread starts.
void prepare_to_serve();

/// Returns on SIGTERM or SIGINT.
void await_stop_signal();

}  // namespace levity::cli
