#include "parsers/xml/document.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "engine/fault.hpp"
#include "parsers/xml/json.hpp"
#include "parsers/xml/v2xml.hpp"

namespace levity::xml {
namespace {

/// `path` leads to the node. An element has a position in it only if it has namesakes.
void visit_leaves(const Node& node, std::string& path, Document::LeafVisitor visit) {
  const auto leaf = [&](std::string_view step, std::string value) {
    if (!value.empty()) {
      visit(fmt::format(R"(xpath("{}{}"))", path, step), std::move(value));
    }
  };
  for (const Node* attribute : node.attributes) {
    leaf(fmt::format("/@{}", attribute->name), attribute->declares_namespace() ? "" : attribute->value());
  }
  struct Count {
    std::size_t all = 0;
    std::size_t seen = 0;
  };
  std::unordered_map<std::string_view, Count> counts;
  for (const Node* child : node.elements()) {
    ++counts[child->local_name()].all;
  }
  if (counts.empty()) {
    std::string text = node.value();
    leaf("", is_blank(text) && text.find('\n') != std::string::npos ? "" : std::move(text));
    return;
  }
  const std::size_t length = path.size();
  std::size_t texts = 0;
  for (const Node* child = node.first; child != nullptr; child = child->next) {
    if (child->is_text()) {
      leaf(fmt::format("/text()[{}]", ++texts), is_blank(child->spelling) ? "" : child->value());
    } else if (child->is_element()) {
      Count& count = counts[child->local_name()];
      path.append("/").append(child->local_name()).append(count.all > 1 ? fmt::format("[{}]", ++count.seen) : "");
      visit_leaves(*child, path, visit);
      path.resize(length);
    }
  }
}

}  // namespace

XmlDocument& XmlDocument::of(Document& document) {
  auto* found = dynamic_cast<XmlDocument*>(&document);
  if (found == nullptr) {
    throw Fault(fmt::format("this needs XML, and the message is {}", document.format()),
                "give the channel `format: xml`, or first use the step `convert: xml`");
  }
  return *found;
}

Tree& XmlDocument::tree() {
  if (!tree_) {
    tree_ = std::make_unique<Tree>(*source_.text);
  }
  return *tree_;
}

Bytes XmlDocument::text() const {
  if (!changed()) {
    return source_.text;
  }
  std::string written;
  tree_->write(tree_->document(), written);
  return share(std::move(written));
}

std::unique_ptr<Document> XmlDocument::with_text(Bytes text) const {
  return std::make_unique<XmlDocument>(nullptr, Source{std::move(text), source_.marked});
}

std::unique_ptr<Document> XmlDocument::copy() const {
  return with_past_of(*this, changed() ? with_text(text()) : std::make_unique<XmlDocument>(content_, source_));
}

Bytes XmlDocument::bytes() {
  if (content_ && !changed()) {
    return content_;
  }
  return share(source_.marked ? std::string(kByteOrderMark) + *text() : encode(*text()));
}

std::string XmlDocument::entry(std::string_view start) {
  return content_ && is_wide(*content_) ? with_text(text())->entry(start) : Document::entry(start);
}

void XmlDocument::append_json(std::string& out) { xml::append_json(tree().root(), out); }

std::unique_ptr<Document> XmlDocument::give_to(const Format& format) {
  return format.name() == "hl7" ? format.parse(share(read_v2xml(tree().root())), {}) : nullptr;
}

std::size_t XmlDocument::footprint() const {
  return sizeof(*this) + (tree_ ? tree_->footprint() : 0) + source_.text->size() + inherited_footprint();
}

void XmlDocument::leaves(LeafVisitor visit) {
  std::string path;
  visit_leaves(tree().document(), path, visit);
}

std::vector<std::string> XmlDocument::warnings() {
  return source_.warning.empty() ? std::vector<std::string>() : std::vector{source_.warning};
}

}  // namespace levity::xml
