#pragma once

#include <string>
#include <string_view>

#include "engine/support/charset.hpp"
#include "parsers/hl7/delimiters.hpp"

/// HL7's notation for text. All text here is UTF-8. An escape that is malformed, unknown or never closed is text.
namespace levity::hl7 {

/// Whether the text holds nothing that needs to be escaped or unescaped.
bool is_plain(std::string_view text, const Delimiters& delimiters);

/// Appends text so that it reads back the same. Throws Fault if that takes an escape character and there is none.
void append_escaped(std::string& out, std::string_view text, const Delimiters& delimiters);

/// Appends what `notation` says, spelled with other delimiters. Throws Fault if `to` lacks one that is needed.
void append_transcribed(std::string& out, std::string_view notation, const Delimiters& from, const Delimiters& to);

/// The text that standard notation stands for. Delimiters, and formatting escapes other than `\.br\`, stay.
std::string unescape(std::string_view notation);

/// Replaces hexadecimal escapes that spell non-ASCII characters of `charset` by those characters.
std::string resolve_hex(std::string_view notation, const Delimiters& delimiters, const Charset& charset);

}  // namespace levity::hl7
