#pragma once

#include "engine/registry.hpp"

namespace levity::json {

FormatComponent component();
FormatComponent row_component();

std::unique_ptr<Document> document_of(const Value& value);

}  // namespace levity::json
