#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "engine/options.hpp"
#include "engine/support/text.hpp"

/// Puts a message's text into a URL and headers, where it stays text.
namespace levity::http::client {

/// All but letters, digits and `-._~` as %XX.
std::string percent_encode(std::string_view text);

/// Encodes spaces, control characters and what is not ASCII, which no URL may hold, and leaves the rest.
std::string tidy_url(std::string_view text);

/// The scheme, host and port at the start of a URL, as they are written. Throws OptionFault for `option` unless they
/// are spelled out in full, for http or https, and all the rest can be part of a request.
std::string checked_origin(Pieces outline, const std::string& option);

/// Throws Fault if a value would change which resource the path names: by being empty, `.` or `..`.
std::string fill_url(Pieces pieces);

bool has_control(std::string_view text);
bool is_token(std::string_view text);

/// Throws OptionFault for `headers`.
void check_header(const std::string& name, Pieces outline);

/// Control characters in values become %XX.
std::string fill_header(Pieces pieces);

/// Whether one of `headers` has that name, in any case.
template <typename Pairs>
bool names_header(const Pairs& headers, std::string_view name) {
  return std::ranges::any_of(headers, [&](const auto& each) { return ascii_lower(each.first) == ascii_lower(name); });
}

}  // namespace levity::http::client
