#include "parsers/hl7/format.hpp"

#include "engine/support/text.hpp"
#include "parsers/hl7/batch.hpp"
#include "parsers/hl7/compose.hpp"
#include "parsers/hl7/escapes.hpp"
#include "parsers/hl7/path.hpp"
#include "parsers/hl7/restructure.hpp"

namespace levity::hl7 {
namespace {

class Hl7Format final : public Format {
 public:
  std::vector<std::string> split(std::string_view content, FunctionRef<void(Record)> visit) const override {
    return split_batch(content, visit);
  }

  std::unique_ptr<Document> parse(Bytes content, const CharsetRules& charsets) const override {
    return std::make_unique<Hl7Document>(Fields(Segments(std::move(content)), charsets));
  }

  std::unique_ptr<Document> build(Pieces content) const override {
    // A literal header declares the delimiters of the template and of the new message. It is taken off while the
    // rest is composed, because it is not notation.
    std::vector<Piece> pieces(content.begin(), content.end());
    std::string declaration = R"(MSH|^~\&)";
    Delimiters delimiters;
    std::string first(skip_lead(pieces.front().literal));
    if (first.starts_with("MSH")) {
      delimiters = Delimiters::declared_by(first.substr(0, first.find_first_of("\r\n")));
      declaration = first.substr(0, delimiters.declaration_length());
      pieces.front().literal = first.replace(0, declaration.size(), "MSH");
    }
    const std::vector<std::string> lines = compose_segments(pieces, delimiters);
    if (lines.empty() || !lines.front().starts_with("MSH|")) {
      throw Fault("a message must start with MSH");
    }
    std::string header = declaration;
    append_transcribed(header, std::string_view(lines.front()).substr(first.empty() ? declaration.size() : 3),
                       Delimiters(), delimiters);
    const auto encoded = Encoding::of(header, delimiters, {}).charset.encode(header);
    if (!encoded) {
      throw Fault("the character set in MSH-18 lacks a character of the header", quote(header));
    }
    auto document = std::make_unique<Hl7Document>(Fields(Segments(share(*encoded + '\r')), {}));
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

}  // namespace levity::hl7
