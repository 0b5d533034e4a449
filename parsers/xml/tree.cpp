#include "parsers/xml/tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "engine/fault.hpp"
#include "engine/support/bytes.hpp"
#include "engine/support/text.hpp"
#include "parsers/xml/markup.hpp"

namespace levity::xml {
namespace {

using Kind = Node::Kind;

Node* following(Node* node) {
  if (node->first != nullptr) {
    return node->first;
  }
  while (node != nullptr && node->next == nullptr) {
    node = node->parent;
  }
  return node == nullptr ? nullptr : node->next;
}

Node& last_inside(Node& node) { return node.last == nullptr ? node : last_inside(*node.last); }

/// Gives an order to the new nodes that follow `start`. As in Dietz and Sleator's list, it spreads out only as many
/// neighbours as it takes to find the square of their count in room, so an insertion costs about log n.
void put_in_order(Node& start) {
  constexpr std::uint64_t kWidestGap = std::uint64_t{1} << 26U;
  std::uint64_t count = 1;
  Node* end = following(&start);
  while (end != nullptr && end->order <= start.order + count * count) {
    end = following(end);
    ++count;
  }
  const std::uint64_t gap = end == nullptr ? kWidestGap : (end->order - start.order) / count;
  std::uint64_t order = start.order;
  for (Node* node = following(&start); node != end; node = following(node)) {
    order += gap;
    node->order = order;
  }
}

std::size_t depth_of(const Node& node) { return node.parent == nullptr ? 0 : 1 + depth_of(*node.parent); }

std::string_view name_at(std::string_view text, std::size_t begin) {
  const auto ends = [](char c) {
    return static_cast<unsigned char>(c) <= ' ' || c == '=' || c == '/' || c == '>' || c == '?';
  };
  return {text.begin() + begin, std::find_if(text.begin() + begin, text.end(), ends)};
}

}  // namespace

Tree::Tree(std::string_view text) {
  nodes_.emplace_back();
  const Markup first = next_markup(text, 0);
  const std::size_t start = first.kind == Markup::Kind::kDeclaration ? text.find('<', first.end) : first.begin;
  document().spelling = text.substr(0, start);
  index(document(), nullptr, text.substr(start));
  put_in_order(document());
}

std::size_t Tree::footprint() const {
  constexpr std::size_t kBytesOfView = 100;
  return sizeof(Tree) + nodes_.size() * (sizeof(Node) + kBytesOfView) + kept_;
}

Node& Tree::make(Kind kind, Node& parent) {
  if (nodes_.size() > kMostNodes) {
    throw Fault("the XML has more than 5 million elements, attributes and texts");
  }
  Node& node = nodes_.emplace_back();
  node.kind = kind;
  node.parent = &parent;
  return node;
}

Node& Tree::link(Kind kind, Node& parent, Node* before, std::string_view spelling) {
  Node& node = make(kind, parent);
  node.spelling = spelling;
  node.next = before;
  node.previous = std::exchange(before == nullptr ? parent.last : before->previous, &node);
  (node.previous == nullptr ? parent.first : node.previous->next) = &node;
  return node;
}

void Tree::unlink(Node& node) {
  (node.previous == nullptr ? node.parent->first : node.previous->next) = node.next;
  (node.next == nullptr ? node.parent->last : node.next->previous) = node.previous;
  node.previous = nullptr;
  node.next = nullptr;
  node.removed = true;
  changed_ = true;
}

void Tree::index_tag(Node& element, std::string_view tag) {
  element.name = name_at(tag, 1);
  tag.remove_prefix(1 + element.name.size());
  for (std::size_t equals = tag.find('='); equals != std::string_view::npos; equals = tag.find('=')) {
    const std::size_t open = tag.find_first_of("\"'", equals);
    Node& attribute = make(Kind::kAttribute, element);
    attribute.name = trim(tag.substr(0, equals));
    attribute.spelling = tag.substr(0, tag.find(tag[open], open + 1) + 1);
    element.attributes.push_back(&attribute);
    tag.remove_prefix(attribute.spelling.size());
  }
  element.spelling = tag;
}

void Tree::index_text(Node& parent, Node* before, std::string_view text) {
  if (parent.kind == Kind::kDocument) {
    spaces_[parent.last] = text;
  } else if (!text.empty()) {
    link(Kind::kText, parent, before, text);
  }
}

void Tree::index(Node& parent, Node* before, std::string_view content) {
  using enum Markup::Kind;
  Node* open = &parent;
  std::size_t depth = depth_of(parent);
  std::size_t done = 0;
  for (Markup markup = next_markup(content, 0); markup.kind != kNone; markup = next_markup(content, markup.end)) {
    if (markup.kind == kCdata) {
      continue;
    }
    Node* const ahead = open == &parent ? before : nullptr;
    index_text(*open, ahead, content.substr(done, markup.begin - done));
    done = markup.end;
    const std::string_view spelling = content.substr(markup.begin, markup.end - markup.begin);
    if (markup.kind == kEnd) {
      std::exchange(open, open->parent)->end_tag = spelling;
      --depth;
    } else if (markup.kind == kComment) {
      link(Kind::kComment, *open, ahead, spelling);
    } else if (markup.kind == kInstruction) {
      link(Kind::kInstruction, *open, ahead, spelling).name = name_at(spelling, 2);
    } else if (depth == kDeepest) {
      throw Fault(fmt::format("the XML would be nested more than {} deep", kDeepest));
    } else {
      Node& element = link(Kind::kElement, *open, ahead, {});
      index_tag(element, spelling);
      open = markup.kind == kStart ? &element : open;
      depth += markup.kind == kStart ? 1 : 0;
    }
  }
  index_text(parent, before, content.substr(done));
}

void Tree::respell(Node& node, std::string spelling) {
  kept_ += spelling.size();
  node.edited = std::make_unique<std::string>(std::move(spelling));
  node.spelling = *node.edited;
  if (node.view) {
    node.view->stale = true;
  }
  changed_ = true;
}

/// The left one grows in place, so that removing element after element from a long text is linear.
void Tree::join_text(Node* left) {
  if (left == nullptr || !left->is_text() || left->next == nullptr || !left->next->is_text()) {
    return;
  }
  std::string joined = left->edited ? std::move(*left->edited) : std::string(left->spelling);
  kept_ -= left->edited ? joined.size() : 0;
  // The two must not spell `]]>` or CRLF between them.
  if (joined.ends_with(']') || joined.ends_with('\r')) {
    joined.replace(joined.size() - 1, 1, joined.back() == ']' ? "&#93;" : "\n");
  }
  joined += left->next->spelling;
  respell(*left, std::move(joined));
  unlink(*left->next);
}

void Tree::set_value(Node& node, std::string_view value) {
  if (node.is_attribute()) {
    const char quote = node.spelling.back();
    const std::string_view opening = node.spelling.substr(0, node.spelling.find(quote) + 1);
    const Place place = quote == '"' ? Place::kDoubleQuotes : Place::kSingleQuotes;
    respell(node, fmt::format("{}{}{}", opening, escaped(value, place), quote));
  } else if (node.is_text() && value.empty()) {
    unlink(node);
  } else if (node.is_text()) {
    respell(node, escaped(value, Place::kText));
  } else {
    std::string content = escaped(value, Place::kText);
    while (node.first != nullptr) {
      unlink(*node.first);
    }
    insert(node, nullptr, std::move(content));
  }
}

Node& Tree::add_attribute(Node& element, std::string_view name, std::string_view value) {
  if (element.attributes.size() == kMostAttributes) {
    throw Fault(fmt::format("an element would have more than {} attributes", kMostAttributes));
  }
  Node& attribute = make(Kind::kAttribute, element);
  attribute.name = inserted_.emplace_back(name);
  respell(attribute, spell_attribute(name, value));
  element.attributes.push_back(&attribute);
  return attribute;
}

void Tree::require_room(std::size_t bytes) const {
  constexpr std::size_t kMostBytes = 512 * kMiB;
  if (kept_ + bytes > kMostBytes) {
    throw Fault("edits would add more than 512 MiB to the XML");
  }
}

Node* Tree::insert(Node& parent, Node* before, std::string content) {
  require_room(content.size());
  kept_ += content.size();
  Node* const left = before == nullptr ? parent.last : before->previous;
  const auto known = static_cast<std::ptrdiff_t>(nodes_.size());
  index(parent, before, inserted_.emplace_back(std::move(content)));
  put_in_order(left == nullptr ? parent : last_inside(*left));
  changed_ = true;
  join_text(before == nullptr ? nullptr : before->previous);
  join_text(left);
  const auto element = std::find_if(nodes_.begin() + known, nodes_.end(), std::mem_fn(&Node::is_element));
  return element == nodes_.end() ? nullptr : &*element;
}

void Tree::remove(Node& node) {
  if (node.is_attribute()) {
    std::erase(node.parent->attributes, &node);
    node.removed = true;
    changed_ = true;
    return;
  }
  Node* const left = node.previous;
  unlink(node);
  join_text(left);
}

void Tree::write_opening(const Node& node, std::string& out) {
  if (node.is_element()) {
    out.append("<").append(node.name);
    for (const Node* attribute : node.attributes) {
      out += attribute->spelling;
    }
  }
  const bool filled = node.first != nullptr && node.is_element() && node.end_tag.empty();
  out += filled ? ">" : node.spelling;
}

void Tree::write_closing(const Node& node, std::string& out) {
  if (node.first != nullptr && node.is_element() && node.end_tag.empty()) {
    out.append("</").append(node.name).append(">");
  }
  out += node.end_tag;
}

std::string_view Tree::space_after(const Node& node) const {
  const auto found = node.parent == &nodes_.front() ? spaces_.find(&node) : spaces_.end();
  return found == spaces_.end() ? "" : found->second;
}

void Tree::write(const Node& node, std::string& out) const {
  write_opening(node, out);
  for (const Node* child = node.first; child != nullptr; child = child->next) {
    write(*child, out);
    out += space_after(*child);
  }
  write_closing(node, out);
}

}  // namespace levity::xml
