#pragma once

#include "engine/registry.hpp"

namespace levity::text {

FormatComponent text_component();
FormatComponent bytes_component();

/// The option `charset`, which the formats that declare none share, and the rules with it as their fallback.
OptionSpec charset_option();
CharsetRules with_fallback(CharsetRules rules, const std::optional<Charset>& charset);

}  // namespace levity::text
