#include "parsers/data/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity::data {
namespace {

void flatten(Tree& tree, Node& node, std::string& name, TextPairs& row) {
  Node* child = tree.children(node);
  if (child == nullptr && !node.is_object() && !node.is_array()) {
    row.emplace_back(name.empty() ? "value" : name, node.scalar());
  }
  const std::size_t length = name.size();
  for (std::size_t index = 0; child != nullptr; child = child->next, ++index) {
    if (node.is_array()) {
      name += fmt::format("[{}]", index);
    } else {
      name.append(length == 0 ? "" : ".").append(child->name);
    }
    flatten(tree, *child, name, row);
    name.resize(length);
  }
}

bool in_step(const std::vector<std::string>& columns, const TextPairs& row) {
  return std::ranges::equal(columns, row, {}, {}, &TextPairs::value_type::first);
}

}  // namespace

std::vector<TextPairs> rows_of(Tree& tree, Node& node) {
  std::vector<TextPairs> rows;
  std::string name;
  if (!node.is_array()) {
    flatten(tree, node, name, rows.emplace_back());
    return rows;
  }
  for (Node* item = tree.children(node); item != nullptr; item = item->next) {
    flatten(tree, *item, name, rows.emplace_back());
  }
  return rows;
}

std::vector<TextPairs> rows_of(Document& document) {
  std::string json;
  document.append_json(json);
  Tree tree(json);
  return rows_of(tree, tree.root());
}

void add_columns(std::vector<std::string>& columns, const TextPairs& row) {
  if (in_step(columns, row)) {
    return;
  }
  std::unordered_set<std::string> known(columns.begin(), columns.end());
  for (const auto& [name, cell] : row) {
    if (known.insert(name).second) {
      columns.push_back(name);
    }
  }
}

std::vector<std::string> cells_under(const std::vector<std::string>& columns, TextPairs row, Others others) {
  std::vector<std::string> cells(columns.size());
  if (in_step(columns, row)) {
    std::ranges::transform(row, cells.begin(), [](auto& named) { return std::move(named.second); });
    return cells;
  }
  std::unordered_map<std::string_view, std::size_t> positions;
  for (const std::string& column : columns) {
    positions.emplace(column, positions.size());
  }
  bool matched = row.empty();
  for (auto& [name, cell] : row) {
    const auto exact = positions.find(name);
    const auto loose = [&](const std::string& column) { return same_name(column, name); };
    const std::size_t position = exact != positions.end()
                                     ? exact->second
                                     : static_cast<std::size_t>(std::ranges::find_if(columns, loose) - columns.begin());
    matched = matched || position < columns.size();
    if (others == Others::kDrop && position == columns.size() &&
        positions.contains(std::string_view(name).substr(0, name.find_first_of(".[")))) {
      throw Fault("a column names an object or an array; name one value in it", quote(name));
    }
    if (cell.empty() || (position == columns.size() && others == Others::kDrop)) {
      continue;
    }
    if (position == columns.size()) {
      throw Fault("the message has a value for which the file has no column; list them all in `columns`", quote(name));
    }
    if (!cells[position].empty()) {
      throw Fault("the message has two values for one column", quote(name));
    }
    cells[position] = std::move(cell);
  }
  if (!matched && others == Others::kDrop) {
    throw Fault("the message has none of the `columns`", "its first value is " + quote(row.front().first));
  }
  return cells;
}

}  // namespace levity::data
