#pragma once

#include <string>
#include <vector>

#include "engine/path.hpp"
#include "parsers/xml/tree.hpp"

/// Edits of whole elements. They keep an indented document indented, and every name in its namespace. Each throws
/// Fault.
namespace levity::xml {

/// Adds well-formed content beside or inside a node, and gives its first element, if any.
Node* place(Tree& tree, Node& anchor, Insertion::Side side, const std::string& content);
/// The element that would hold it.
Node& holder_of(Node& anchor, Insertion::Side side);

/// Throws Fault unless the content would be well-formed inside that element.
void check_content(const std::string& content, const Node& holder);
/// A node as content for `holder`, with the namespace declarations that it needs there.
std::string copy_for(const Tree& tree, const Node& node, const Node& holder);

/// Those that are gone already are passed over.
void erase(Tree& tree, const Nodes& nodes);

/// For each element, the document without the others. Elements that are named like one of them, or like one of their
/// ancestors, and stand beside it, go too. An element that is inside another stays in that one's part.
std::vector<std::string> split(Tree& tree, const Nodes& elements);

}  // namespace levity::xml
