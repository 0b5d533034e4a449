#include "parsers/xml/plain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/fault.hpp"
#include "parsers/xml/markup.hpp"
#include "parsers/xml/restructure.hpp"

namespace levity::xml {
namespace {

using Axis = PlainStep::Axis;

Node* attribute_of(const Node& element, const NameTest& name) {
  const auto found = std::ranges::find_if(element.attributes, [&](const Node* each) { return name.matches(*each); });
  return found == element.attributes.end() ? nullptr : *found;
}

bool is_named(const Node& node, const NameTest& name) { return node.is_element() && name.matches(node); }

bool has_keys(const Node& element, const PlainStep& step) {
  return std::ranges::all_of(step.keys, [&](const auto& key) {
    const Node* attribute = attribute_of(element, key.first);
    return attribute != nullptr && attribute->value() == key.second;
  });
}

/// The namespace that a new node's prefix must be declared for, if it does not stand for the right one already.
std::optional<std::string> undeclared(const Node& element, const NameTest& name) {
  const std::optional<std::string> known = element.resolve(name.prefix);
  if (name.prefix.empty() || (known && (!name.uri || name.uri == known))) {
    return std::nullopt;
  }
  if (!name.uri && name.prefix != "xsi") {
    throw Fault(fmt::format("the message does not declare the prefix `{}` here", name.prefix),
                fmt::format(R"(bind it, as in xpath("...", xmlns:{}="urn:example"))", name.prefix));
  }
  return name.uri.value_or(std::string(kSchemaInstance));
}

Node& add_attribute(Tree& tree, Node& element, const NameTest& name, std::string_view value) {
  if (name.spelled() == "xmlns" || name.prefix == "xmlns") {
    throw Fault("a namespace declaration cannot be set");
  }
  if (const auto uri = undeclared(element, name)) {
    if (element.resolve(name.prefix)) {
      throw Fault(fmt::format("the message uses the prefix `{}` for another namespace", name.prefix), "bind another");
    }
    tree.add_attribute(element, "xmlns:" + name.prefix, *uri);
  }
  const NameTest twin{name.prefix, name.local, element.resolve(name.prefix)};
  Node* existing = attribute_of(element, name.prefix.empty() ? name : twin);
  return existing == nullptr ? tree.add_attribute(element, name.spelled(), value) : *existing;
}

std::string spell_element(const Node& parent, const NameTest& name) {
  if (name.prefix.empty() || name.uri == parent.namespace_uri()) {
    return fmt::format("<{}/>", NameTest{std::string(parent.prefix()), name.local}.spelled());
  }
  const auto uri = undeclared(parent, name);
  return fmt::format("<{}{}/>", name.spelled(), uri ? spell_attribute("xmlns:" + name.prefix, *uri) : "");
}

/// It goes after the last of its name, or else at the end.
Node& add_element(Tree& tree, Node& parent, const PlainStep& step) {
  Node* namesake = nullptr;
  std::size_t count = 0;
  for (Node* child = parent.first; child != nullptr; child = child->next) {
    if (is_named(*child, step.name)) {
      namesake = child;
      count += has_keys(*child, step) ? 1 : 0;
    }
  }
  if (step.position.value_or(1) != count + 1) {
    throw Fault(fmt::format("only the next `{}` can be created, and none further on", step.name.spelled()),
                fmt::format("there are {}", count));
  }
  const std::string tag = spell_element(parent, step.name);
  Node& element = namesake == nullptr ? *place(tree, parent, Insertion::Side::kInto, tag)
                                      : *place(tree, *namesake, Insertion::Side::kAfter, tag);
  for (const auto& [name, value] : step.keys) {
    add_attribute(tree, element, name, value);
  }
  return element;
}

}  // namespace

void follow(Node& from, PlainSteps steps, std::size_t most, Nodes& found) {
  if (steps.empty()) {
    found.push_back(&from);
    return;
  }
  const PlainStep& step = steps.front();
  if (step.axis != Axis::kChild) {
    Node* relative = step.axis == Axis::kSelf ? &from : from.parent;
    if (Node* next = step.axis == Axis::kAttribute ? attribute_of(from, step.name) : relative) {
      follow(*next, steps.subspan(1), most, found);
    }
    return;
  }
  std::size_t count = 0;
  for (Node* child = from.first; child != nullptr && found.size() < most && count != step.position;
       child = child->next) {
    if (!is_named(*child, step.name) || !has_keys(*child, step)) {
      continue;
    }
    ++count;
    if (step.position.value_or(count) == count) {
      follow(*child, steps.subspan(1), most, found);
    }
  }
}

Node& reach(Tree& tree, Node& from, PlainSteps steps) {
  if (steps.empty()) {
    return from;
  }
  Nodes found;
  follow(from, steps.first(1), 1, found);
  if (!found.empty()) {
    return reach(tree, *found.front(), steps.subspan(1));
  }
  const PlainStep& step = steps.front();
  if (!from.is_element()) {
    throw Fault(fmt::format("`{}` can only be created inside an element", step.name.spelled()),
                "a path from the top starts with the name of the root element");
  }
  Node& made = step.axis == Axis::kAttribute ? add_attribute(tree, from, step.name, "") : add_element(tree, from, step);
  return reach(tree, made, steps.subspan(1));
}

}  // namespace levity::xml
