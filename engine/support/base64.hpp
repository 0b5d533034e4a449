#pragma once

#include <string>
#include <string_view>

namespace levity {

/// On one line, with padding.
std::string to_base64(std::string_view bytes);

}  // namespace levity
