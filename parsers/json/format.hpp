#pragma once

#include "engine/registry.hpp"

namespace levity::json {

FormatComponent component();

std::unique_ptr<Document> document_of(const Value& value);

}  // namespace levity::json
