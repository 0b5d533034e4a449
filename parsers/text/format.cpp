#include "parsers/text/format.hpp"

#include "parsers/data/document.hpp"
#include "parsers/text/encoding.hpp"
#include "parsers/text/lines.hpp"

namespace levity::text {
namespace {

/// To paths it is one JSON string.
class TextDocument final : public data::DataDocument {
 public:
  TextDocument(Bytes content, const Bytes& json, Encoding encoding, std::string line_end)
      : DataDocument(std::move(content), json), encoding_(encoding), line_end_(std::move(line_end)) {}

  std::string_view format() const override { return "text"; }

 private:
  std::unique_ptr<DataDocument> clone() const override { return std::make_unique<TextDocument>(*this); }
  std::string write() override { return encoding_.encode(tree().value(base()).text() + line_end_); }

  Encoding encoding_;
  std::string line_end_;
};

class TextFormat final : public Format {
 public:
  TextFormat(bool lines, std::optional<Charset> charset) : lines_(lines), charset_(charset) {}

  std::string_view name() const override { return "text"; }

  std::unique_ptr<Splitter> splitter(const CharsetRules& charsets) const override {
    const CharsetRules rules = with_fallback(charsets, charset_);
    auto splitter = lines_ ? line_splitter(rules) : Format::splitter(rules);
    splitter->mark = mark_for(rules);
    return splitter;
  }

  std::unique_ptr<Document> parse(Bytes content, const CharsetRules& charsets) const override {
    const Encoding encoding = Encoding::of(*content, with_fallback(charsets, charset_));
    std::string scratch;
    const std::string_view all = encoding.decode(*content, scratch);
    const std::string_view text = lines_ ? without_line_end(all) : all;
    return std::make_unique<TextDocument>(content, share(json_string(text)), encoding,
                                          std::string(all.substr(text.size())));
  }

  std::unique_ptr<Document> build(Pieces content) const override { return from_text(text_of(content)); }

  std::unique_ptr<Document> take_from(Document& other) const override {
    if (auto* text = dynamic_cast<TextDocument*>(&other)) {
      return from_text(text->tree().value(text->base()).text());
    }
    const Bytes bytes = other.bytes();
    if (!is_utf8(*bytes)) {
      throw Fault(
          "only a message in UTF-8 can become text",
          "convert it to its own format first, or for HL7 set MSH-18; to keep its bytes, convert it to `bytes`");
    }
    return from_text(apply_byte_order_mark(*bytes));
  }

 private:
  std::unique_ptr<Document> from_text(std::string text) const {
    return parse(share(Encoding{charset_.value_or(Charset())}.encode(std::move(text))), {});
  }

  bool lines_;
  std::optional<Charset> charset_;
};

class BytesDocument final : public Document {
 public:
  explicit BytesDocument(Bytes content) : content_(std::move(content)) {}

  std::string_view format() const override { return "bytes"; }
  std::unique_ptr<Document> copy() const override { return std::make_unique<BytesDocument>(content_); }
  Bytes bytes() override { return content_; }
  std::string entry(std::string_view /*start*/) override { return *content_; }
  std::size_t footprint() const override { return sizeof(*this) + content_->size(); }
  void leaves(LeafVisitor /*visit*/) override {}

  void append_json(std::string& /*out*/) override {
    throw Fault("bytes have no parts to convert", "read them with `from`, or put base64(content()) in a template");
  }

 private:
  Bytes content_;
};

class BytesFormat final : public Format {
 public:
  std::string_view name() const override { return "bytes"; }

  std::unique_ptr<Document> parse(Bytes content, const CharsetRules& /*charsets*/) const override {
    return std::make_unique<BytesDocument>(std::move(content));
  }

  std::unique_ptr<Document> build(Pieces content) const override {
    std::string bytes;
    for (const Piece& piece : content) {
      bytes.append(piece.literal).append(piece.value ? piece.value->bytes() : "");
    }
    return parse(share(std::move(bytes)), {});
  }

  std::unique_ptr<Document> take_from(Document& other) const override { return parse(other.bytes(), {}); }
};

}  // namespace

OptionSpec charset_option() {
  return {"charset", OptionType::kCharset,
          "What it is written in, and read in if the channel names none. By default UTF-8."};
}

CharsetRules with_fallback(CharsetRules rules, const std::optional<Charset>& charset) {
  rules.fallback = rules.fallback ? rules.fallback : charset;
  return rules;
}

FormatComponent text_component() {
  return {{"text",
           "Plain text, which `$` reads and sets as a whole.",
           "format:\n  text: {lines: true}",
           {{"lines", OptionType::kBoolean, "Each line that is not blank is a message.", "false"}, charset_option()}},
          [](const Options& options) {
            return std::make_shared<TextFormat>(options.get<bool>("lines"), options.find<Charset>("charset"));
          },
          std::make_shared<TextFormat>(false, std::nullopt),
          {".text", ".log"}};
}

FormatComponent bytes_component() {
  return {
      {"bytes", "Any bytes, such as a PDF. Nothing looks inside them; `content()` gives them.", "format: bytes", {}},
      [](const Options&) { return std::make_shared<BytesFormat>(); },
      std::make_shared<BytesFormat>(),
      {".bin", ".pdf"}};
}

}  // namespace levity::text
