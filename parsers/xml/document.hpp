#pragma once

#include <memory>
#include <string>

#include "engine/document.hpp"
#include "parsers/lineage.hpp"
#include "parsers/xml/source.hpp"
#include "parsers/xml/tree.hpp"

namespace levity::xml {

class XmlDocument final : public Document, public Successor {
 public:
  /// Without `content`, the bytes are made from the source's text.
  XmlDocument(Bytes content, Source source) : content_(std::move(content)), source_(std::move(source)) {}

  /// Throws Fault if the document is in another format.
  static XmlDocument& of(Document& document);

  std::string_view format() const override { return "xml"; }
  std::unique_ptr<Document> copy() const override;
  Bytes bytes() override;
  void append_json(std::string& out) override;
  std::unique_ptr<Document> give_to(const Format& format) override;
  std::string entry(std::string_view start) override;
  std::size_t footprint() const override;
  std::optional<Zone> zone() override { return inherited_zone(); }
  void leaves(LeafVisitor visit) override;
  std::vector<std::string> warnings() override;

  /// As it is now, in UTF-8.
  Bytes text() const;
  Tree& tree();
  /// A document of other well-formed text, which goes out as this one would.
  std::unique_ptr<Document> with_text(Bytes text) const;

  /// What a relative path starts from inside a loop. Otherwise it is nullptr.
  Node* current = nullptr;

 private:
  bool changed() const { return tree_ && tree_->changed(); }

  Bytes content_;
  Source source_;
  std::unique_ptr<Tree> tree_;
};

}  // namespace levity::xml
