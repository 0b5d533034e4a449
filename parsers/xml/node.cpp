#include <algorithm>

#include "parsers/xml/markup.hpp"
#include "parsers/xml/tree.hpp"

namespace levity::xml {
namespace {

void append_text(const Node& node, std::string& out) {
  if (node.is_text()) {
    append_decoded(out, node.spelling, Place::kText);
  }
  for (const Node* child = node.first; child != nullptr; child = child->next) {
    append_text(*child, out);
  }
}

/// Without `start` characters at its start and `end` at its end.
std::string_view inside(std::string_view text, std::size_t start, std::size_t end) {
  return text.substr(start, text.size() - start - end);
}

}  // namespace

std::string Node::value() const {
  std::string text;
  if (is_attribute()) {
    append_decoded(text, inside(spelling, spelling.find(spelling.back()) + 1, 1), Place::kDoubleQuotes);
  } else if (kind == Kind::kComment) {
    append_lines(text, inside(spelling, 4, 3), Place::kText);
  } else if (kind == Kind::kInstruction) {
    append_lines(text, inside(spelling, spelling.find_first_not_of(kSpace, 2 + name.size()), 2), Place::kText);
  } else {
    append_text(*this, text);
  }
  return text;
}

Node* Node::attribute(std::string_view spelled_name) const {
  const auto found = std::ranges::find(attributes, spelled_name, &Node::name);
  return found == attributes.end() ? nullptr : *found;
}

Nodes Node::elements() const {
  Nodes found;
  for (Node* child = first; child != nullptr; child = child->next) {
    if (child->is_element()) {
      found.push_back(child);
    }
  }
  return found;
}

std::optional<std::string> Node::resolve(std::string_view prefix) const {
  if (prefix == "xml") {
    return "http://www.w3.org/XML/1998/namespace";
  }
  const std::string declaration = prefix.empty() ? "xmlns" : "xmlns:" + std::string(prefix);
  for (const Node* element = this; element != nullptr; element = element->parent) {
    if (const Node* found = element->attribute(declaration)) {
      return found->value();
    }
  }
  return std::nullopt;
}

std::string Node::namespace_uri() const {
  return is_element() || (is_attribute() && !prefix().empty()) ? resolve(prefix()).value_or("") : "";
}

std::map<std::string_view, const Node*> Node::namespaces() const {
  std::map<std::string_view, const Node*> found;
  for (const Node* element = this; element != nullptr; element = element->parent) {
    for (const Node* candidate : element->attributes) {
      if (candidate->declares_namespace()) {
        found.emplace(candidate->name, candidate);
      }
    }
  }
  return found;
}

}  // namespace levity::xml
