#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/document.hpp"
#include "parsers/data/tree.hpp"
#include "parsers/lineage.hpp"

namespace levity::data {

/// A message that `$` paths read and write. Whatever its format, they see it as JSON.
class DataDocument : public Document, public Successor {
 public:
  std::unique_ptr<Document> copy() const final;
  Bytes bytes() final;
  void append_json(std::string& out) override;
  std::size_t footprint() const final;
  std::optional<Zone> zone() final { return inherited_zone(); }
  void leaves(LeafVisitor visit) final;

  Tree& tree();
  /// What `$` means, and what goes out. It is the root, except in a part that `split` made.
  Node& base();
  /// Whether a path finds a member whatever the case of its name.
  virtual bool names_loosely() const { return false; }

  /// A message of one item. Paths can still read what was around it, without the item's neighbours.
  std::unique_ptr<DataDocument> part(const Node& item) const;

 protected:
  /// `json` is valid.
  DataDocument(Bytes content, Bytes json) : content_(std::move(content)), json_(std::move(json)) {}
  /// Takes nothing but the format's own settings and the past; `derive` fills in the rest.
  DataDocument(const DataDocument& other) : Document(other), Successor(other) {}

  virtual std::unique_ptr<DataDocument> clone() const = 0;
  /// Writes `base()` in the format. Called only if it differs from what came in.
  virtual std::string write() = 0;
  bool changed() const { return !content_ || (tree_ && tree_->changed()); }
  /// As JSON.
  std::string base_text();

 private:
  std::unique_ptr<DataDocument> derive(std::string json, std::vector<std::size_t> route) const;

  /// The bytes that came in, unless the JSON has been changed since.
  Bytes content_;
  Bytes json_;
  /// Which child to take at each level, from the root to the base.
  std::vector<std::size_t> route_;
  std::unique_ptr<Tree> tree_;
  Node* base_ = nullptr;
};

}  // namespace levity::data
