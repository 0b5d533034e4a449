#include "parsers/xml/module/view.hpp"

#include <algorithm>
#include <bit>
#include <xalanc/XalanDOM/XalanAttr.hpp>
#include <xalanc/XalanDOM/XalanComment.hpp>
#include <xalanc/XalanDOM/XalanDocument.hpp>
#include <xalanc/XalanDOM/XalanElement.hpp>
#include <xalanc/XalanDOM/XalanNamedNodeMap.hpp>
#include <xalanc/XalanDOM/XalanProcessingInstruction.hpp>
#include <xalanc/XalanDOM/XalanText.hpp>

#include "parsers/xml/markup.hpp"
#include "parsers/xml/module/xerces.hpp"

namespace levity::xml {
namespace {

using xalanc::XalanDOMString;
using xalanc::XalanNode;

/// What the views of one tree share.
struct Shared {
  xalanc::XalanDocument* document = nullptr;
  std::map<std::string, XalanDOMString, std::less<>> names = {};

  const XalanDOMString& name(std::string_view text) {
    const auto found = names.find(text);
    return found == names.end() ? names.try_emplace(std::string(text)).first->second = widen(text) : found->second;
  }
};

struct NodeView : View {
  NodeView(Node& shown, Shared& common) : node(shown), shared(common) {}
  virtual XalanNode& xalan() = 0;

  Node& node;
  Shared& shared;
};

NodeView& ensure_view(Node& node);
XalanNode* show(Node* node) { return node == nullptr ? nullptr : &ensure_view(*node).xalan(); }

/// Xalan casts a node to the interface of its type, so each type has a class.
template <typename Interface, XalanNode::NodeType kType>
class Shown : public Interface, public NodeView {
 public:
  using NodeView::NodeView;

  XalanNode& xalan() final { return *this; }

  XalanNode::NodeType getNodeType() const final { return kType; }
  const XalanDOMString& getNodeName() const final { return shared.name(node.name); }
  const XalanDOMString& getPrefix() const final { return shared.name(node.prefix()); }
  const XalanDOMString& getNamespaceURI() const final { return shared.name(node.namespace_uri()); }

  const XalanDOMString& getLocalName() const final {
    local_name_ = local_name_ == nullptr ? &shared.name(node.local_name()) : local_name_;
    return *local_name_;
  }

  const XalanDOMString& getNodeValue() const final {
    if (kType != XalanNode::ELEMENT_NODE && kType != XalanNode::DOCUMENT_NODE &&
        std::exchange(node.view->stale, false)) {
      value_ = widen(node.value());
    }
    return value_;
  }

  XalanNode* getParentNode() const final { return node.is_attribute() ? nullptr : show(node.parent); }
  XalanNode* getFirstChild() const final { return show(node.first); }
  XalanNode* getLastChild() const final { return show(node.last); }
  XalanNode* getPreviousSibling() const final { return show(node.previous); }
  XalanNode* getNextSibling() const final { return show(node.next); }
  /// XPath goes by siblings, and Xalan's own source tree has no such list either.
  const xalanc::XalanNodeList* getChildNodes() const final { return nullptr; }
  const xalanc::XalanNamedNodeMap* getAttributes() const override { return nullptr; }
  xalanc::XalanDocument* getOwnerDocument() const final { return shared.document; }

  bool isIndexed() const final { return true; }

  /// Attributes come between their element and the next node.
  XalanNode::IndexType getIndex() const final {
    constexpr auto kShift = std::bit_width(kMostAttributes);
    if (!node.is_attribute()) {
      return (node.order << kShift) + 1;
    }
    const Nodes& all = node.parent->attributes;
    return (node.parent->order << kShift) + 2 + (std::ranges::find(all, &node) - all.begin());
  }

 private:
  mutable const XalanDOMString* local_name_ = nullptr;
  mutable XalanDOMString value_;
};

class ElementView final : public Shown<xalanc::XalanElement, XalanNode::ELEMENT_NODE>,
                          public xalanc::XalanNamedNodeMap {
 public:
  using Shown::Shown;

  const XalanDOMString& getTagName() const override { return getNodeName(); }
  const XalanNamedNodeMap* getAttributes() const override { return this; }

  xalanc::XalanSize_t getLength() const override { return static_cast<xalanc::XalanSize_t>(node.attributes.size()); }
  XalanNode* item(xalanc::XalanSize_t index) const override {
    return index < getLength() ? show(node.attributes[index]) : nullptr;
  }
  XalanNode* getNamedItem(const XalanDOMString& name) const override {
    return show(node.attribute(narrow(name.c_str())));
  }
  XalanNode* getNamedItemNS(const XalanDOMString& uri, const XalanDOMString& local_name) const override {
    const auto found = std::ranges::find_if(node.attributes, [&](Node* attribute) {
      return show(attribute)->getLocalName() == local_name && show(attribute)->getNamespaceURI() == uri;
    });
    return found == node.attributes.end() ? nullptr : show(*found);
  }
};

class AttributeView final : public Shown<xalanc::XalanAttr, XalanNode::ATTRIBUTE_NODE> {
 public:
  using Shown::Shown;
  const XalanDOMString& getName() const override { return getNodeName(); }
  const XalanDOMString& getValue() const override { return getNodeValue(); }
  xalanc::XalanElement* getOwnerElement() const override {
    return static_cast<xalanc::XalanElement*>(show(node.parent));
  }
};

class TextView final : public Shown<xalanc::XalanText, XalanNode::TEXT_NODE> {
 public:
  using Shown::Shown;
  const XalanDOMString& getData() const override { return getNodeValue(); }
  bool isWhitespace() const override { return is_blank(node.value()); }
};

class CommentView final : public Shown<xalanc::XalanComment, XalanNode::COMMENT_NODE> {
 public:
  using Shown::Shown;
  const XalanDOMString& getData() const override { return getNodeValue(); }
};

class InstructionView final : public Shown<xalanc::XalanProcessingInstruction, XalanNode::PROCESSING_INSTRUCTION_NODE> {
 public:
  using Shown::Shown;
  const XalanDOMString& getTarget() const override { return getNodeName(); }
  const XalanDOMString& getData() const override { return getNodeValue(); }
};

class DocumentView final : private Shared, public Shown<xalanc::XalanDocument, XalanNode::DOCUMENT_NODE> {
 public:
  explicit DocumentView(Node& shown) : Shown(shown, *this), root_(shown.elements().front()) { document = this; }

  xalanc::XalanElement* getDocumentElement() const override { return static_cast<xalanc::XalanElement*>(show(root_)); }
  /// Only a DOCTYPE could declare an ID.
  xalanc::XalanElement* getElementById(const XalanDOMString& /*id*/) const override { return nullptr; }

 private:
  Node* root_;
};

std::unique_ptr<View> make_view(Node& node) {
  if (node.parent == nullptr) {
    return std::make_unique<DocumentView>(node);
  }
  Shared& shared = ensure_view(*node.parent).shared;
  switch (node.kind) {
    case Node::Kind::kElement:
      return std::make_unique<ElementView>(node, shared);
    case Node::Kind::kAttribute:
      return std::make_unique<AttributeView>(node, shared);
    case Node::Kind::kText:
      return std::make_unique<TextView>(node, shared);
    case Node::Kind::kComment:
      return std::make_unique<CommentView>(node, shared);
    default:
      return std::make_unique<InstructionView>(node, shared);
  }
}

NodeView& ensure_view(Node& node) {
  if (!node.view) {
    node.view = make_view(node);
  }
  return static_cast<NodeView&>(*node.view);
}

}  // namespace

XalanNode& view_of(Node& node) { return ensure_view(node).xalan(); }

Node& node_of(XalanNode& view) { return dynamic_cast<NodeView&>(view).node; }

}  // namespace levity::xml
