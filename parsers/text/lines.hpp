#pragma once

#include <memory>
#include <string_view>

#include "engine/format.hpp"

namespace levity::text {

/// CR, LF and CRLF each count once.
std::size_t count_line_ends(std::string_view text);

/// Just past the line end at `at`, or npos if more text could still make a CR into CRLF.
std::size_t past_line_end(std::string_view text, std::size_t at, bool last);

std::string_view without_line_end(std::string_view line);

/// Makes a message of each line that is not blank, with its end, after the first `skipped` lines.
std::unique_ptr<Splitter> line_splitter(const CharsetRules& charsets, std::size_t skipped = 0);

}  // namespace levity::text
