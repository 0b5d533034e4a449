#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/format.hpp"

namespace levity::hl7 {

/// Cuts a file or frame at each MSH. Messages inside FHS or BHS get those segments as `meta.batch_header`, and
/// BHS-11 or FHS-11 as `meta.batch`.
///
/// Returns what does not add up: a trailer's count, a missing trailer, text outside any message. Throws Fault if
/// there is no header at all, or a segment stands outside any message.
std::vector<std::string> split_batch(std::string_view content, RecordVisitor visit);

/// The same for a stream.
std::unique_ptr<Splitter> batch_splitter();

}  // namespace levity::hl7
