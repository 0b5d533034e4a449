#include "parsers/xml/restructure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "engine/fault.hpp"
#include "parsers/xml/markup.hpp"
#include "parsers/xml/source.hpp"

namespace levity::xml {
namespace {

using Side = Insertion::Side;

bool is_layout(const Node* node) {
  return node != nullptr && node->is_text() && is_blank(node->spelling) &&
         node->spelling.find_first_of("\r\n") != std::string_view::npos;
}

/// The line end and white space before a node that has its line to itself.
std::string_view indent_of(const Node& node) {
  if (!is_layout(node.previous) || !is_layout(node.next)) {
    return {};
  }
  const std::string_view space = node.previous->spelling;
  const std::size_t end = space.find_last_of("\r\n");
  return space.substr(space.substr(0, end + 1).ends_with("\r\n") ? end - 1 : end);
}

/// Writes each part from what its ancestors have in common for all, which is put together once.
class Parts {
 public:
  explicit Parts(const Tree& tree) : tree_(tree) {}

  /// In document order. Returns false for one inside an earlier one.
  bool add(const Node& element) {
    for (const Node* above = element.parent; above != nullptr; above = above->parent) {
      if (chosen_.contains(above)) {
        return false;
      }
    }
    chosen_.insert(&element);
    for (const Node* node = &element; node->parent != nullptr; node = node->parent) {
      ancestors_[node->parent].varying.insert(node->local_name());
    }
    return true;
  }

  std::string part(const Node& element) {
    std::string before;
    std::string after;
    surround(element, before, after);
    tree_.write(element, before);
    return before + after;
  }

 private:
  struct Ancestor {
    /// The names of the children that each part has only one of.
    std::set<std::string_view> varying;
    std::string common;
    std::unordered_map<const Node*, std::size_t> offsets;
  };

  const Ancestor& prepared(const Node& node) {
    Ancestor& ancestor = ancestors_.at(&node);
    if (!ancestor.offsets.empty()) {
      return ancestor;
    }
    const auto varies = [&](const Node* child) {
      return child != nullptr && child->is_element() && ancestor.varying.contains(child->local_name());
    };
    Tree::write_opening(node, ancestor.common);
    for (const Node* child = node.first; child != nullptr; child = child->next) {
      if (varies(child)) {
        ancestor.offsets.emplace(child, ancestor.common.size());
      } else if (!varies(child->next) || !is_layout(child)) {
        tree_.write(*child, ancestor.common);
      }
      if (child->is_text() && varies(child->next) && ancestor.common.ends_with(']')) {
        ancestor.common.replace(ancestor.common.size() - 1, 1, "&#93;");  // Later text must not make it `]]>`.
      }
      ancestor.common += tree_.space_after(*child);
    }
    Tree::write_closing(node, ancestor.common);
    return ancestor;
  }

  void surround(const Node& node, std::string& before, std::string& after) {
    if (node.parent == nullptr) {
      return;
    }
    const Ancestor& ancestor = prepared(*node.parent);
    const std::size_t offset = ancestor.offsets.at(&node);
    after.append(ancestor.common, offset);
    surround(*node.parent, before, after);
    before.append(ancestor.common, 0, offset).append(is_layout(node.previous) ? node.previous->spelling : "");
  }

  const Tree& tree_;
  std::set<const Node*> chosen_;
  std::unordered_map<const Node*, Ancestor> ancestors_;
};

void erase_one(Tree& tree, Node& node) {
  if (node.parent == nullptr || (node.is_element() && node.parent->parent == nullptr)) {
    throw Fault("the root element cannot be deleted or moved", "to drop the message, use `filter`");
  }
  if (node.declares_namespace()) {
    throw Fault("a namespace declaration cannot be deleted");
  }
  if (!indent_of(node).empty()) {
    tree.remove(*node.previous);
  }
  tree.remove(node);
}

}  // namespace

Node& holder_of(Node& anchor, Side side) {
  Node* holder = side == Side::kInto ? &anchor : anchor.parent;
  if (holder == nullptr || !holder->is_element() || anchor.is_attribute()) {
    throw Fault("new XML can only go inside an element, and not beside an attribute");
  }
  return *holder;
}

Node* place(Tree& tree, Node& anchor, Side side, const std::string& content) {
  Node& holder = holder_of(anchor, side);
  if (anchor.removed) {
    throw Fault("the text that marks the place has been joined to new text", "name an element as the place");
  }
  const bool markup = content.starts_with('<');
  if (side == Side::kInto) {
    const bool indented = markup && is_layout(holder.last) && holder.last->previous != nullptr;
    return indented ? place(tree, *holder.last->previous, Side::kAfter, content)
                    : tree.insert(holder, nullptr, content);
  }
  const std::string indent(markup ? indent_of(anchor) : "");
  return side == Side::kBefore ? tree.insert(holder, &anchor, content + indent)
                               : tree.insert(holder, anchor.next, indent + content);
}

void check_content(const std::string& content, const Node& holder) {
  std::string declarations;
  for (const auto& [name, declaration] : holder.namespaces()) {
    declarations += spell_attribute(name, declaration->value());
  }
  try {
    check_text(fmt::format("<content{}>{}</content>", declarations, content));
  } catch (const Fault& fault) {
    throw Fault("the value is not well-formed XML", fault.detail().empty() ? fault.cause() : fault.detail());
  }
}

std::string copy_for(const Tree& tree, const Node& node, const Node& holder) {
  if (node.is_attribute() || node.parent == nullptr) {
    throw Fault("only elements, text and comments can be copied or moved", "for an attribute, use `set`");
  }
  std::string copy;
  tree.write(node, copy);
  if (!node.is_element()) {
    return copy;
  }
  std::string declarations;
  for (const auto& [name, declaration] : node.namespaces()) {
    const std::string_view prefix = name == "xmlns" ? "" : declaration->local_name();
    if (declaration->parent != &node && holder.resolve(prefix) != declaration->value()) {
      declarations += spell_attribute(name, declaration->value());
    }
  }
  if (!node.resolve("") && !holder.resolve("").value_or("").empty()) {
    declarations += spell_attribute("xmlns", "");
  }
  return copy.insert(1 + node.name.size(), declarations);
}

void erase(Tree& tree, const Nodes& nodes) {
  // Texts go first, because they are joined when what stands between them goes.
  for (const bool texts : {true, false}) {
    for (Node* node : nodes) {
      if (node->is_text() == texts && !node->is_gone()) {
        erase_one(tree, *node);
      }
    }
  }
}

std::vector<std::string> split(Tree& tree, const Nodes& elements) {
  constexpr std::size_t kMostBytes = 900 * kMiB;
  Parts parts(tree);
  Nodes outermost;
  for (Node* element : elements) {
    if (!element->is_element()) {
      throw Fault("only elements can be split off");
    }
    if (parts.add(*element)) {
      outermost.push_back(element);
    }
  }
  std::vector<std::string> texts;
  std::size_t bytes = 0;
  for (const Node* element : outermost) {
    bytes += texts.emplace_back(parts.part(*element)).size();
    if (bytes > kMostBytes) {
      throw Fault("the parts, each with what is common to all, would have more than 900 MiB together",
                  "first `delete` what they do not need");
    }
  }
  return texts;
}

}  // namespace levity::xml
