#pragma once

#include <string_view>

namespace levity::hl7 {

/// What a value of a primitive type should be and is not, such as "a number". Empty if the value will do, as any does
/// for a type that is text.
std::string_view expected_instead(std::string_view type, std::string_view value);

}  // namespace levity::hl7
