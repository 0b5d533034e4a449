#include "parsers/xml/format.hpp"

#include "parsers/xml/compose.hpp"
#include "parsers/xml/document.hpp"
#include "parsers/xml/json.hpp"
#include "parsers/xml/path.hpp"
#include "parsers/xml/splitter.hpp"
#include "parsers/xml/v2xml.hpp"

namespace levity::xml {
namespace {

class XmlFormat final : public Format {
 public:
  XmlFormat(std::string root, std::size_t indent) : root_(std::move(root)), indent_(indent) {}

  std::string_view name() const override { return "xml"; }

  std::unique_ptr<Splitter> splitter(const CharsetRules& /*charsets*/) const override { return make_splitter(); }

  std::unique_ptr<Document> parse(Bytes content, const CharsetRules& charsets) const override {
    Source source = read_source(content, charsets);
    // Text that was decoded before it got here must not go out under its old declaration.
    const bool transcoded = source.relabelled && charsets.forced == Charset();
    return std::make_unique<XmlDocument>(transcoded ? nullptr : std::move(content), std::move(source));
  }

  std::unique_ptr<Document> build(Pieces content) const override {
    std::string text = compose(content);
    text.erase(0, text.find_first_not_of(kSpace));
    return document_of(std::move(text));
  }

  std::unique_ptr<Document> take_from(Document& other) const override {
    if (other.format() == name()) {
      return other.copy();
    }
    std::string json;
    other.append_json(json);
    Writer writer(indent_);
    if (other.format() == "hl7") {
      write_v2xml(json, writer);
    } else {
      // A row's only column is not a root.
      write_json(json, root_.empty() && other.format() != "json" ? kUsualRoot : root_, writer);
    }
    return document_of(writer.finish());
  }

  PathPtr compile(Scanner& scanner, FunctionRef<Expression()> /*condition*/) const override {
    return compile_xpath(scanner);
  }

 private:
  static std::unique_ptr<Document> document_of(std::string text) {
    check_text(text);
    return std::make_unique<XmlDocument>(nullptr, Source{share(std::move(text))});
  }

  std::string root_;
  std::size_t indent_;
};

FormatPtr make(const Options& options) {
  constexpr std::size_t kWidestIndent = 16;
  const std::optional<std::string> root = options.find<std::string>("root");
  // In any case, a module that is missing shows now, and not with the first message.
  if (!library().is_name(root.value_or(std::string(kUsualRoot)))) {
    throw OptionFault("root", "expected the name of an element", "such as `row`");
  }
  if (options.get<std::size_t>("indent") > kWidestIndent) {
    throw OptionFault("indent", "it can be 16 at most");
  }
  return std::make_shared<XmlFormat>(root.value_or(""), options.get<std::size_t>("indent"));
}

}  // namespace

FormatPtr format() { return std::make_shared<XmlFormat>("", 0); }

FormatComponent component() {
  using enum OptionType;
  return {{"xml",
           "[XML](../xml.md): a document, or several in a row.",
           "format: xml",
           {{"root", kText,
             "In converting from JSON or rows: the element around the content. By default an object's only member is "
             "the root, and anything else goes inside `message`."},
            {"indent", kCount, "In converting from another format: the spaces for each level.", "0"}}},
          make,
          format(),
          {".xml"},
          true};
}

}  // namespace levity::xml
