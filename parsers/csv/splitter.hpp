#pragma once

#include <memory>

#include "engine/format.hpp"
#include "parsers/csv/settings.hpp"

namespace levity::csv {

/// Makes a message of each row that is not blank, with the header before it. `settings` must outlive it.
std::unique_ptr<Splitter> make_splitter(const Settings& settings, const CharsetRules& charsets);

}  // namespace levity::csv
