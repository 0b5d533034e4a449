#pragma once

#include "engine/document.hpp"
#include "parsers/hl7/fields.hpp"
#include "parsers/hl7/scope.hpp"
#include "parsers/lineage.hpp"

namespace levity::hl7 {

class Hl7Document final : public Document, public Successor {
 public:
  explicit Hl7Document(Fields content) : fields(std::move(content)) {}
  Hl7Document(const Hl7Document&) = delete;
  Hl7Document& operator=(const Hl7Document&) = delete;

  std::string_view format() const override { return "hl7"; }
  void append_json(std::string& out) override;
  std::string entry(std::string_view start) override;
  std::unique_ptr<Document> copy() const override { return with_past_of(*this, std::make_unique<Hl7Document>(fields)); }
  Bytes bytes() override { return fields.segments().bytes(); }
  std::size_t footprint() const override {
    return sizeof(*this) + fields.segments().footprint() + inherited_footprint();
  }
  void leaves(LeafVisitor visit) override { fields.leaves(visit); }
  std::vector<std::string> warnings() override;
  std::optional<Zone> zone() override;

  Fields fields;
  Scope scope{fields.segments()};
};

}  // namespace levity::hl7
