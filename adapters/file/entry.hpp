#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/document.hpp"

/// How messages stand together in one file. Each function throws Fault.
namespace levity::file {

/// What a file needs at its top if this message is its first: a CSV header with its line end, and a byte order mark.
std::string heading_of(Document& document);

/// The message in a file that begins with `start`: without a byte order mark, and on one line if it is JSON. It ends in
/// `separator`, or by default in its own line end. Bytes have none.
std::string entry_of(Document& document, std::string_view start, const std::optional<std::string>& separator);

/// The same for an XML document that goes inside another: in UTF-8, and without its declaration.
std::string element_of(Document& document, const std::optional<std::string>& separator);

/// The CR, LF or CRLF that the text ends in, if any.
std::string_view line_end_of(std::string_view text);

}  // namespace levity::file
