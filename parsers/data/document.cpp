#include "parsers/data/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "engine/support/json.hpp"
#include "engine/support/text.hpp"
#include "parsers/json/syntax.hpp"

namespace levity::data {
namespace {

void visit_leaves(Tree& tree, Node& node, std::string& path, Document::LeafVisitor visit) {
  if (!node.is_object() && !node.is_array() && node.text != R"("")") {
    visit(path, tree.value(node));
  }
  const std::size_t length = path.size();
  std::size_t index = 0;
  for (Node* child = tree.children(node); child != nullptr; child = child->next) {
    if (node.is_array()) {
      path += fmt::format("[{}]", index++);
    } else if (!child->name.empty() && std::ranges::all_of(child->name, is_word)) {
      path.append(".").append(child->name);
    } else {
      path += '[' + json_string(child->name) + ']';
    }
    visit_leaves(tree, *child, path, visit);
    path.resize(length);
  }
}

/// The nodes below the root, down to this one.
std::vector<const Node*> descent_to(const Node& node) {
  std::vector<const Node*> descent;
  for (const Node* step = &node; step->parent != nullptr; step = step->parent) {
    descent.push_back(step);
  }
  std::ranges::reverse(descent);
  return descent;
}

std::size_t position_of(const Node& node) {
  std::size_t position = 0;
  for (const Node* before = node.previous; before != nullptr; before = before->previous) {
    ++position;
  }
  return position;
}

/// Writes a node with each array on the way down cut to the one item that leads on.
void write_narrowed(const Node& node, std::span<const Node* const> descent, std::string& out) {
  if (descent.empty()) {
    Tree::write(node, out);
  } else if (node.is_array()) {
    write_narrowed(*descent.front(), descent.subspan(1), out += '[');
    out += ']';
  } else {
    for (const Node* child = node.first; child != nullptr; child = child->next) {
      out.append(child == node.first ? "{" : ",").append(child->lead);
      write_narrowed(*child, child == descent.front() ? descent.subspan(1) : descent.first(0), out);
    }
    out += '}';
  }
}

}  // namespace

Tree& DataDocument::tree() {
  if (!tree_) {
    tree_ = std::make_unique<Tree>(*json_);
    base_ = &tree_->root();
    for (std::size_t position : route_) {
      for (base_ = tree_->children(*base_); position > 0; --position) {
        base_ = base_->next;
      }
    }
  }
  return *tree_;
}

Node& DataDocument::base() {
  tree();
  return *base_;
}

std::string DataDocument::base_text() {
  if (base().parent == nullptr) {
    return tree_->whole();
  }
  std::string text;
  Tree::write(*base_, text);
  return text;
}

std::unique_ptr<DataDocument> DataDocument::derive(std::string json, std::vector<std::size_t> route) const {
  std::unique_ptr<DataDocument> other = clone();
  other->json_ = share(std::move(json));
  other->route_ = std::move(route);
  return other;
}

std::unique_ptr<Document> DataDocument::copy() const {
  if (!tree_ || !tree_->changed()) {
    std::unique_ptr<DataDocument> same = clone();
    same->content_ = content_;
    same->json_ = json_;
    same->route_ = route_;
    return same;
  }
  const std::vector<const Node*> descent = descent_to(*base_);
  std::vector<std::size_t> route;
  for (const Node* step : descent) {
    if (step->removed) {
      std::string alone;
      Tree::write(*base_, alone);
      return derive(std::move(alone), {});
    }
    route.push_back(position_of(*step));
  }
  return derive(tree_->whole(), std::move(route));
}

std::unique_ptr<DataDocument> DataDocument::part(const Node& item) const {
  const std::vector<const Node*> descent = descent_to(item);
  std::vector<std::size_t> route;
  route.reserve(descent.size());
  for (const Node* step : descent) {
    route.push_back(step->parent->is_array() ? 0 : position_of(*step));
  }
  std::string json;
  write_narrowed(tree_->root(), descent, json);
  return derive(std::move(json), std::move(route));
}

Bytes DataDocument::bytes() { return changed() ? share(write()) : content_; }

void DataDocument::append_json(std::string& out) {
  if (changed()) {
    json::append_formatted(out, base_text());
  } else if (format() == "json") {
    json::append_formatted(out, *json_);
  } else {
    out += *json_;  // Other formats make it without white space.
  }
}

std::size_t DataDocument::footprint() const {
  return sizeof(*this) + (tree_ ? tree_->footprint() : 0) + json_->size() + inherited_footprint();
}

void DataDocument::leaves(LeafVisitor visit) {
  std::string path = "$";
  visit_leaves(tree(), base(), path, visit);
}

}  // namespace levity::data
