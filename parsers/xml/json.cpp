#include "parsers/xml/json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/regex/pending/unicode_iterator.hpp>
#include <deque>
#include <unordered_map>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"
#include "parsers/data/tree.hpp"

namespace levity::xml {
namespace {

constexpr std::string_view kText = "#text";
constexpr std::string_view kContent = "#content";
constexpr std::string_view kOrder = "#order";

void append_element(const Node& element, std::string& out);

void separate(std::string& out) { out += out.back() == '{' || out.back() == '[' ? "" : ","; }

std::string& append_name(std::string_view name, std::string& out) {
  separate(out);
  append_json_string(out, name);
  return out += ':';
}

bool is_nil(const Node& element) {
  const Node* nil = element.attribute("xsi:nil");
  return nil != nullptr && nil->value() == "true" && element.first == nullptr &&
         element.attributes.size() == (element.attribute("xmlns:xsi") == nullptr ? 1 : 2);
}

bool has_text(const Node& element) {
  for (const Node* child = element.first; child != nullptr; child = child->next) {
    if (child->is_text() && !is_blank(child->spelling)) {
      return true;
    }
  }
  return false;
}

void append_mixed(const Node& element, std::string& out) {
  append_name(kContent, out) += '[';
  for (const Node* child = element.first; child != nullptr; child = child->next) {
    if (child->is_text()) {
      separate(out);
      append_json_string(out, child->value());
    } else if (child->is_element()) {
      separate(out);
      append_json(*child, out);
    }
  }
  out += ']';
}

/// White space between two elements on one line. It may part two words.
std::string_view gap_before(const Node& element) {
  const Node* text = element.previous;
  const bool counts = text != nullptr && text->is_text() && text->previous != nullptr && text->previous->is_element() &&
                      text->spelling.find_first_of("\r\n") == std::string_view::npos;
  return counts ? text->spelling : "";
}

void append_order(const Nodes& children, std::string& out) {
  append_name(kOrder, out) += '[';
  for (const Node* child : children) {
    for (const std::string_view entry : {gap_before(*child), child->name}) {
      if (!entry.empty()) {
        separate(out);
        append_json_string(out, entry);
      }
    }
  }
  out += ']';
}

void append_grouped(const Nodes& children, std::string& out) {
  std::vector<Nodes> groups;
  std::unordered_map<std::string_view, std::size_t> positions;
  bool order_is_plain = true;
  for (Node* child : children) {
    const std::size_t position = positions.emplace(child->name, groups.size()).first->second;
    groups.resize(positions.size());
    groups[position].push_back(child);
    order_is_plain = order_is_plain && position + 1 == groups.size() && gap_before(*child).empty();
  }
  for (const Nodes& group : groups) {
    append_name(group.front()->name, out) += group.size() > 1 ? "[" : "";
    for (const Node* child : group) {
      append_element(*child, out += child == group.front() ? "" : ",");
    }
    out += group.size() > 1 ? "]" : "";
  }
  if (!order_is_plain) {
    append_order(children, out);
  }
}

void append_element(const Node& element, std::string& out) {
  const Nodes children = element.elements();
  if (is_nil(element)) {
    out += "null";
    return;
  }
  if (children.empty() && element.attributes.empty()) {
    append_json_string(out, element.value());
    return;
  }
  out += '{';
  for (const Node* attribute : element.attributes) {
    append_json_string(append_name('@' + std::string(attribute->name), out), attribute->value());
  }
  if (!children.empty()) {
    has_text(element) ? append_mixed(element, out) : append_grouped(children, out);
  } else if (const std::string text = element.value(); !text.empty()) {
    append_json_string(append_name(kText, out), text);
  }
  out += '}';
}

/// What a name cannot hold becomes `_xHHHH_`, as in SQL/XML.
std::string name_for(std::string_view text) {
  using Characters = boost::u8_to_u32_iterator<const char*>;
  if (library().is_name(text)) {
    return std::string(text);
  }
  std::string name;
  for (Characters next(text.begin()); next.base() != text.end(); ++next) {
    const std::string character(next.base(), std::next(next).base());
    name += library().is_name((name.empty() ? "" : "_") + character) ? character : fmt::format("_x{:04X}_", *next);
  }
  return name.empty() ? "_" : name;
}

bool is_scalar(const data::Node& node) { return !node.is_object() && !node.is_array(); }

class FromJson {
 public:
  FromJson(std::string_view json, Writer& out) : tree_(json), out_(out) {}

  void document(std::string_view root) {
    data::Node& top = tree_.root();
    data::Node* only = top.is_object() && tree_.children(top) == top.last ? top.first : nullptr;
    if (root.empty() && only != nullptr && !only->is_array() && is_element(*only)) {
      element(only->name, *only);
    } else {
      element(root.empty() ? kUsualRoot : root, top);
    }
  }

 private:
  static bool is_element(const data::Node& member) {
    return !member.name.starts_with('@') && member.name != kText && member.name != kContent && member.name != kOrder;
  }

  static std::string text_of(const data::Node& member) {
    if (!is_scalar(member)) {
      throw Fault("an attribute or `#text` cannot be a list or an object", quote(member.name));
    }
    return member.scalar();
  }

  /// A colon stays if the prefix before it is declared.
  std::string qualified(std::string_view name) const {
    const std::size_t colon = name.find(':');
    const bool prefixed = colon != std::string_view::npos && std::ranges::count(prefixes_, name.substr(0, colon)) > 0;
    return prefixed ? name_for(name.substr(0, colon)) + ':' + name_for(name.substr(colon + 1)) : name_for(name);
  }

  std::vector<data::Node*> children(data::Node& node) {
    std::vector<data::Node*> found;
    for (data::Node* child = tree_.children(node); child != nullptr; child = child->next) {
      found.push_back(child);
    }
    return found;
  }

  std::vector<data::Node*> items(data::Node& node) { return node.is_array() ? children(node) : std::vector{&node}; }

  void element(std::string_view name, data::Node& node) {
    constexpr std::string_view kDeclaration = "@xmlns:";
    const std::size_t outer_prefixes = prefixes_.size();
    for (const data::Node* member : children(node)) {
      if (member->name.starts_with(kDeclaration)) {
        prefixes_.push_back(member->name.substr(kDeclaration.size()));
      }
    }
    out_.open(qualified(name));
    if (node.is_object()) {
      attributes(node);
      content(node);
    } else if (node.is_array()) {
      elements("item", node);
    } else if (node.is_null()) {
      out_.attribute("xmlns:xsi", kSchemaInstance);
      out_.attribute("xsi:nil", "true");
    } else {
      out_.text(node.scalar());
    }
    out_.close();
    prefixes_.resize(outer_prefixes);
  }

  void elements(std::string_view name, data::Node& node) {
    for (data::Node* item : items(node)) {
      element(name, *item);
    }
  }

  void attributes(data::Node& object) {
    for (const data::Node* member : children(object)) {
      if (member->name.starts_with('@') && !member->is_null()) {
        out_.attribute(qualified(member->name.substr(1)), text_of(*member));
      }
    }
  }

  void content(data::Node& object) {
    if (tree_.member(object, kText) != nullptr || tree_.member(object, kContent) != nullptr) {
      out_.text("");
    }
    Waiting waiting;
    if (data::Node* order = tree_.member(object, kOrder)) {
      waiting = write_ordered(object, *order);
    }
    for (data::Node* member : children(object)) {
      if (member->name == kText) {
        out_.text(text_of(*member));
      } else if (member->name == kContent) {
        mixed(*member);
      } else if (const auto rest = waiting.find(member->name); rest != waiting.end()) {
        std::ranges::for_each(std::exchange(rest->second, {}), [&](data::Node* item) { element(member->name, *item); });
      } else if (is_element(*member)) {
        elements(member->name, *member);
      }
    }
  }

  void mixed(data::Node& list) {
    for (data::Node* item : items(list)) {
      item->is_object() ? content(*item) : out_.text(text_of(*item));
    }
  }

  using Waiting = std::unordered_map<std::string_view, std::deque<data::Node*>>;

  /// Gives the elements that `#order` leaves out, as it may after an edit.
  Waiting write_ordered(data::Node& object, data::Node& order) {
    Waiting waiting;
    for (data::Node* member : children(object)) {
      if (is_element(*member)) {
        std::ranges::copy(items(*member), std::back_inserter(waiting[member->name]));
      }
    }
    for (const data::Node* entry : items(order)) {
      const std::string name = text_of(*entry);
      if (is_blank(name)) {
        out_.text(name);
      } else if (const auto found = waiting.find(name); found != waiting.end() && !found->second.empty()) {
        element(name, *found->second.front());
        found->second.pop_front();
      }
    }
    return waiting;
  }

  data::Tree tree_;
  Writer& out_;
  std::vector<std::string_view> prefixes_{"xml", "xmlns"};
};

}  // namespace

void append_json(const Node& root, std::string& out) {
  append_element(root, append_name(root.name, out += '{'));
  out += '}';
}

void write_json(std::string_view json, std::string_view root, Writer& out) { FromJson(json, out).document(root); }

}  // namespace levity::xml
