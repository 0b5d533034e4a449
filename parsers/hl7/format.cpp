#include "parsers/hl7/format.hpp"

#include "engine/support/text.hpp"
#include "parsers/hl7/batch.hpp"
#include "parsers/hl7/compose.hpp"
#include "parsers/hl7/escapes.hpp"
#include "parsers/hl7/json.hpp"
#include "parsers/hl7/path.hpp"
#include "parsers/hl7/restructure.hpp"

namespace levity::hl7 {
namespace {

/// A header in the character set that it declares, with its end.
std::string encode_header(const std::string& header, const Delimiters& delimiters) {
  const Encoding encoding = Encoding::of(header, delimiters, {});
  const auto encoded = encoding.charset.encode(header);
  if (!encoded || (encoding.basis == Encoding::Basis::kAscii && !is_ascii(header))) {
    throw Fault("the character set in MSH-18 lacks a character of the header", quote(header));
  }
  return *encoded + '\r';
}

class Hl7Format final : public Format {
 public:
  std::string_view name() const override { return "hl7"; }

  std::unique_ptr<Splitter> splitter(const CharsetRules& /*charsets*/) const override { return batch_splitter(); }

  std::unique_ptr<Document> take_from(Document& other) const override {
    if (other.format() == name()) {
      return other.copy();
    }
    std::string json;
    other.append_json(json);
    return parse(share(from_json(json)), {});
  }

  std::unique_ptr<Document> parse(Bytes content, const CharsetRules& charsets) const override {
    return std::make_unique<Hl7Document>(Fields(Segments(std::move(content)), charsets));
  }

  std::unique_ptr<Document> build(Pieces content) const override {
    // A literal header declares the delimiters of the template and of the new message. It is taken off while the
    // rest is composed, because it is not notation.
    std::vector<Piece> pieces(content.begin(), content.end());
    std::string declaration = R"(MSH|^~\&)";
    std::string opening = declaration;
    Delimiters delimiters;
    std::string first(skip_lead(pieces.front().literal));
    if (first.starts_with("MSH")) {
      delimiters = Delimiters::declared_by(first.substr(0, first.find_first_of("\r\n")));
      declaration = first.substr(0, delimiters.declaration_length());
      opening = "MSH";
      pieces.front().literal = first.replace(0, declaration.size(), opening);
    }
    const std::vector<std::string> lines = compose_segments(pieces, delimiters);
    if (lines.empty() || !lines.front().starts_with(opening + '|')) {
      throw Fault("a message must start with MSH and its delimiters");
    }
    std::string header = declaration;
    append_transcribed(header, std::string_view(lines.front()).substr(opening.size()), Delimiters(), delimiters);
    auto document = std::make_unique<Hl7Document>(Fields(Segments(share(encode_header(header, delimiters))), {}));
    add_segments(*document, kHeader, std::span(lines).subspan(1));
    return document;
  }

  PathPtr compile(Scanner& scanner, FunctionRef<Expression()> condition) const override {
    auto selector = Selector::parse(scanner, condition);
    return selector ? make_path(std::move(*selector)) : nullptr;
  }
};

}  // namespace

FormatPtr format() { return std::make_shared<Hl7Format>(); }

FormatComponent component() {
  return {{"hl7", "[HL7 v2](../hl7.md), of any version, alone or in batches.", "format: hl7", {}},
          [](const Options&) { return format(); },
          format(),
          {".hl7"}};
}

}  // namespace levity::hl7
