#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/xml/library.hpp"

namespace levity::xml {

/// What XPath keeps of a node that it has seen.
struct View {
  virtual ~View() = default;
  /// The node's value is yet to be read, or has changed since.
  bool stale = true;
};

/// A node as XPath has it: neighbouring text and CDATA sections are one, and only the root element has text inside it.
/// It lives as long as its tree, and still knows its parent when it is removed.
struct Node {
  enum class Kind : std::uint8_t { kDocument, kElement, kAttribute, kText, kComment, kInstruction };

  Kind kind = Kind::kDocument;
  bool removed = false;
  /// With its prefix.
  std::string_view name;
  /// As it is written. An attribute has the white space before it. An element has only what follows the attributes in
  /// its start tag, and the document has what stands before its first node.
  std::string_view spelling;
  /// An element's end tag, if it came with one.
  std::string_view end_tag;
  /// Holds the spelling, once that is edited.
  std::unique_ptr<std::string> edited;

  Node* parent = nullptr;
  Node* previous = nullptr;
  Node* next = nullptr;
  Node* first = nullptr;
  Node* last = nullptr;
  /// Namespace declarations are among them.
  Nodes attributes;
  /// Grows in document order. Attributes have none.
  std::uint64_t order = 0;
  std::unique_ptr<View> view;

  bool is_element() const { return kind == Kind::kElement; }
  bool is_attribute() const { return kind == Kind::kAttribute; }
  bool is_text() const { return kind == Kind::kText; }
  bool declares_namespace() const { return is_attribute() && (name == "xmlns" || name.starts_with("xmlns:")); }
  /// Whether it has left the document, by itself or with what held it.
  bool is_gone() const { return removed || (parent != nullptr && parent->is_gone()); }

  std::string_view local_name() const { return name.substr(name.find(':') + 1); }
  std::string_view prefix() const {
    return name.substr(0, name.find(':') == std::string_view::npos ? 0 : name.find(':'));
  }
  std::string namespace_uri() const;
  /// What a prefix stands for at this element. The empty one is the default namespace.
  std::optional<std::string> resolve(std::string_view prefix) const;
  /// The declarations that hold at this element, by their attributes' names.
  std::map<std::string_view, const Node*> namespaces() const;

  /// XPath's string value: for an element, all the text inside it.
  std::string value() const;
  Node* attribute(std::string_view spelled_name) const;
  Nodes elements() const;
};

/// Well-formed XML, indexed, with edits. What is not edited is written out as it came. Edits throw Fault past a limit.
class Tree {
 public:
  static constexpr std::size_t kMostNodes = 5'000'000;

  /// The text must outlive it.
  explicit Tree(std::string_view text);
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  Node& document() { return nodes_.front(); }
  Node& root() { return *document().elements().front(); }
  bool changed() const { return changed_; }
  std::size_t footprint() const;
  /// Throws Fault if edits may not add that much more.
  void require_room(std::size_t bytes) const;

  /// Gives an attribute or a text that value, or makes it an element's only content.
  void set_value(Node& node, std::string_view value);
  Node& add_attribute(Node& element, std::string_view name, std::string_view value);
  /// Adds well-formed content to an element, before `before` or else at the end. Gives its first element, if any.
  Node* insert(Node& parent, Node* before, std::string content);
  /// Text after it becomes part of text before it.
  void remove(Node& node);

  void write(const Node& node, std::string& out) const;
  /// What stands before and after an element's content, or the document's.
  static void write_opening(const Node& node, std::string& out);
  static void write_closing(const Node& node, std::string& out);
  /// The white space after a node that is outside the root element, or is it.
  std::string_view space_after(const Node& node) const;

 private:
  Node& make(Node::Kind kind, Node& parent);
  Node& link(Node::Kind kind, Node& parent, Node* before, std::string_view spelling);
  void unlink(Node& node);
  void index(Node& parent, Node* before, std::string_view content);
  void index_text(Node& parent, Node* before, std::string_view text);
  void index_tag(Node& element, std::string_view tag);
  void respell(Node& node, std::string spelling);
  void join_text(Node* left);

  std::deque<Node> nodes_;
  std::deque<std::string> inserted_;
  std::map<const Node*, std::string_view> spaces_;
  std::size_t kept_ = 0;
  bool changed_ = false;
};

}  // namespace levity::xml
