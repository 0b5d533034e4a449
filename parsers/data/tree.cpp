#include "parsers/data/tree.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/fault.hpp"
#include "engine/support/json.hpp"
#include "engine/support/text.hpp"
#include "parsers/json/syntax.hpp"

namespace levity::data {
namespace {

/// The white space before a member's name, or before an item.
std::string_view indent_of(const Node& node) { return node.lead.substr(0, json::skip_space(node.lead, 0)); }

/// Steps that nest a message in itself must not outgrow the stack.
void check_depth(const Node* parent, std::string_view json) {
  std::size_t depth = 0;
  for (; parent != nullptr; parent = parent->parent) {
    ++depth;
  }
  if (depth + json.size() / 2 > json::kDeepest) {
    json::validate(std::string(depth, '[') + std::string(json) + std::string(depth, ']'));
  }
}

}  // namespace

std::string Node::scalar() const {
  if (text.front() == '"') {
    return json::decode_string(text);
  }
  return is_null() ? "" : std::string(text);
}

Tree::Tree(std::string_view json) : root_{trim(json)} {
  root_.lead = {json.begin(), root_.text.begin()};
  root_.trail = {root_.text.end(), json.end()};
}

std::string_view Tree::keep(std::string_view text) {
  kept_ += text.size();
  char* place = static_cast<char*>(arena_.allocate(text.size() + 1, 1));
  return {place, std::ranges::copy(text, place).out};
}

Node& Tree::link(Node& parent, Node* before, const Node& content) {
  if (++nodes_ > kMostNodes) {
    throw Fault(fmt::format("the steps reach more than {} values of one message", kMostNodes));
  }
  Node& node = *std::pmr::polymorphic_allocator<>(&arena_).new_object<Node>(content);
  node.parent = &parent;
  node.next = before;
  node.previous = std::exchange(before != nullptr ? before->previous : parent.last, &node);
  (node.previous != nullptr ? node.previous->next : parent.first) = &node;
  return node;
}

Node* Tree::children(Node& node) {
  if (std::exchange(node.open, true) || (!node.is_object() && !node.is_array())) {
    return node.first;
  }
  const std::string_view text = node.text;
  const bool has_escapes = node.is_object() && text.find('\\') != std::string_view::npos;
  for (std::size_t start = 1, at = json::skip_space(text, 1); at + 1 < text.size();) {
    std::string_view name;
    if (node.is_object()) {
      const std::string_view quoted = text.substr(at, json::end_of_value(text, at) - at);
      const bool escaped = has_escapes && quoted.find('\\') != std::string_view::npos;
      name = escaped ? keep(json::decode_string(quoted)) : quoted.substr(1, quoted.size() - 2);
      at = json::skip_space(text, json::skip_space(text, at + quoted.size()) + 1);
    }
    const std::size_t end = json::end_of_value(text, at);
    const std::size_t comma = json::skip_space(text, end);
    link(node, nullptr,
         {text.substr(at, end - at), text.substr(start, at - start), text.substr(end, comma - end), name});
    start = comma + 1;
    at = json::skip_space(text, start);
  }
  return node.first;
}

Node* Tree::member(Node& object, std::string_view name, bool loosely) {
  if (!object.is_object()) {
    return nullptr;
  }
  children(object);
  for (Node* child = object.last; child != nullptr; child = child->previous) {
    if (child->name == name) {
      return child;
    }
  }
  for (Node* child = object.first; loosely && child != nullptr; child = child->next) {
    if (same_name(child->name, name)) {
      return child;
    }
  }
  return nullptr;
}

Value Tree::value(Node& node) {
  switch (node.text.front()) {
    case '"':
      return json::decode_string(node.text);
    case 'n':
      return Value::Null();
    case 't':
    case 'f':
      return node.text == "true";
    case '{':
    case '[':
      break;
    default:
      return Decimal::spelled(node.text);
  }
  Value::Object parts;
  for (Node* child = children(node); child != nullptr; child = child->next) {
    parts.values.push_back(value(*child));
    if (node.is_object()) {
      parts.names.emplace_back(child->name);
    }
  }
  return node.is_object() ? Value(std::move(parts)) : Value(std::move(parts.values));
}

void Tree::mark_edited(Node* node) {
  changed_ = true;
  for (; node != nullptr && !node->edited; node = node->parent) {
    node->edited = true;
  }
}

void Tree::replace(Node& node, std::string_view json) {
  check_depth(node.parent, json);
  for (Node* child = node.first; child != nullptr; child = child->next) {
    child->removed = true;
  }
  node.text = keep(json);
  node.first = node.last = nullptr;
  node.open = node.edited = false;
  mark_edited(node.parent);
}

Node& Tree::insert(Node& parent, Node* before, std::string_view name, std::string_view json) {
  check_depth(&parent, json);
  children(parent);
  // It is laid out like the last of its neighbours.
  const Node* model = parent.last;
  std::string lead(model != nullptr ? indent_of(*model) : "");
  if (parent.is_object()) {
    lead += json_string(name);
    lead += model != nullptr ? model->lead.substr(model->lead.rfind('"') + 1) : ":";
  }
  Node& node = link(parent, before, {keep(json), keep(lead), {}, keep(name)});
  if (before == nullptr && node.previous != nullptr) {
    std::swap(node.trail, node.previous->trail);
  }
  mark_edited(&parent);
  return node;
}

void Tree::remove(Node& node) {
  if (std::exchange(node.removed, true)) {
    return;
  }
  Node& parent = *node.parent;
  if (node.next == nullptr && node.previous != nullptr) {
    node.previous->trail = node.trail;
  }
  (node.previous != nullptr ? node.previous->next : parent.first) = node.next;
  (node.next != nullptr ? node.next->previous : parent.last) = node.previous;
  mark_edited(&parent);
}

void Tree::write(const Node& node, std::string& out) {
  if (!node.edited) {
    out += node.text;
    return;
  }
  out += node.text.front();
  for (const Node* child = node.first; child != nullptr; child = child->next) {
    write(*child, out += child->lead);
    out.append(child->trail).append(child->next != nullptr ? "," : "");
  }
  out += node.is_object() ? '}' : ']';
}

std::string Tree::whole() const {
  std::string out(root_.lead);
  write(root_, out);
  return out += root_.trail;
}

bool same_name(std::string_view one, std::string_view other) {
  const auto fold = [](char c) {
    if (c == '_' || c == '-') {
      return ' ';
    }
    return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
  };
  return std::ranges::equal(one, other, {}, fold, fold);
}

}  // namespace levity::data
