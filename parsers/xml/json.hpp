#pragma once

#include <string>
#include <string_view>

#include "parsers/xml/tree.hpp"
#include "parsers/xml/writer.hpp"

/// XML as JSON and back. docs/xml.md has the shape.
namespace levity::xml {

void append_json(const Node& root, std::string& out);

/// Writes valid JSON inside an element named `root`. If that is empty, an object's only member is the root element, and
/// anything else goes inside `message`. Throws Fault.
void write_json(std::string_view json, std::string_view root, Writer& out);

constexpr std::string_view kUsualRoot = "message";

}  // namespace levity::xml
