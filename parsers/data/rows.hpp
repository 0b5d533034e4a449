#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/document.hpp"
#include "engine/support/json.hpp"
#include "parsers/data/tree.hpp"

namespace levity::data {

/// A value as rows of named cells: an object is one row, and an array one for each item. What is nested gets a name
/// such as `name[0].family`, a value without a name is `value`, and null is empty.
std::vector<TextPairs> rows_of(Tree& tree, Node& node);
/// The same of a document in any format.
std::vector<TextPairs> rows_of(Document& document);

/// Adds the names that the row has and `columns` lacks.
void add_columns(std::vector<std::string>& columns, const TextPairs& row);

/// What becomes of a cell that has no column.
enum class Others : std::uint8_t { kDrop, kRefuseUnlessEmpty };

/// The row's cells in the order of `columns`. Throws Fault.
std::vector<std::string> cells_under(const std::vector<std::string>& columns, TextPairs row, Others others);

}  // namespace levity::data
