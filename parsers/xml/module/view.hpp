#pragma once

#include <xalanc/XalanDOM/XalanNode.hpp>

#include "parsers/xml/tree.hpp"

/// Shows a Tree to Xalan as it is at the moment, so an edit needs no rebuilding. A node's view is made when Xalan first
/// comes to it.
namespace levity::xml {

xalanc::XalanNode& view_of(Node& node);
Node& node_of(xalanc::XalanNode& view);

}  // namespace levity::xml
