#pragma once

#include <string>
#include <string_view>

namespace levity::http {

/// For a format's name, as Document::format gives it. It has no parameters.
std::string media_type_of(std::string_view format);

/// For a media type in small letters, without parameters. What is not known is `bytes`.
std::string format_of(std::string_view media_type);

}  // namespace levity::http
