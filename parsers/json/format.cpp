#include "parsers/json/format.hpp"

#include <map>

#include "parsers/data/document.hpp"
#include "parsers/data/path.hpp"
#include "parsers/json/compose.hpp"
#include "parsers/json/splitter.hpp"
#include "parsers/json/syntax.hpp"
#include "parsers/text/encoding.hpp"

namespace levity::json {
namespace {

class JsonDocument final : public data::DataDocument {
 public:
  explicit JsonDocument(const Bytes& json, bool loose = false) : DataDocument(json, json), loose_(loose) {}
  JsonDocument(Bytes content, const Bytes& json, text::Encoding encoding, bool loose)
      : DataDocument(std::move(content), json), encoding_(encoding), loose_(loose) {}

  std::string_view format() const override { return "json"; }
  bool names_loosely() const override { return loose_; }

 private:
  std::unique_ptr<DataDocument> clone() const override { return std::make_unique<JsonDocument>(*this); }
  std::string write() override { return encoding_.encode(base_text()); }

  text::Encoding encoding_;
  bool loose_;
};

/// Returns whether the node itself is empty then.
bool remove_empty(data::Tree& tree, data::Node& node) {
  for (data::Node* child = tree.children(node); child != nullptr; child = child->next) {
    if (remove_empty(tree, *child)) {
      tree.remove(*child);
    }
  }
  return node.is_object() || node.is_array() ? node.first == nullptr : node.text == R"("")";
}

struct Settings {
  Arrays arrays = Arrays::kOfObjects;
  std::size_t indent = 0;
  bool omit_empty = false;
  bool names_loosely = false;
};

class JsonFormat final : public Format {
 public:
  explicit JsonFormat(Settings settings) : settings_(settings) {}

  std::string_view name() const override { return "json"; }

  std::unique_ptr<Splitter> splitter(const CharsetRules& charsets) const override {
    auto splitter = make_splitter(settings_.arrays);
    splitter->mark = text::mark_for(charsets);
    return splitter;
  }

  std::unique_ptr<Document> parse(Bytes content, const CharsetRules& charsets) const override {
    const auto encoding = text::Encoding::of(*content, charsets);
    std::string scratch;
    // Validating checks UTF-8 too, so that is decoded only to explain a failure.
    if (encoding == text::Encoding()) {
      try {
        validate(*content);
      } catch (const Fault&) {
        encoding.decode(*content, scratch);
        throw;
      }
      return std::make_unique<JsonDocument>(content, settings_.names_loosely);
    }
    const Bytes json = share(std::string(encoding.decode(*content, scratch)));
    validate(*json);
    return std::make_unique<JsonDocument>(std::move(content), json, encoding, settings_.names_loosely);
  }

  std::unique_ptr<Document> build(Pieces content) const override { return parse(share(compose(content)), {}); }

  std::unique_ptr<Document> take_from(Document& other) const override {
    std::string json;
    other.append_json(json);
    if (settings_.omit_empty) {
      data::Tree tree(json);
      remove_empty(tree, tree.root());
      json = tree.whole();
    }
    if (settings_.indent > 0) {
      append_formatted(json, std::exchange(json, {}), settings_.indent);
    }
    return std::make_unique<JsonDocument>(share(std::move(json)));
  }

  PathPtr compile(Scanner& scanner, FunctionRef<Expression()> condition) const override {
    return data::compile_path(scanner, condition);
  }

 private:
  Settings settings_;
};

FormatPtr make(const Options& options) {
  constexpr std::size_t kWidestIndent = 16;
  const std::map<std::string, Arrays> choices{
      {"of_objects", Arrays::kOfObjects}, {"always", Arrays::kAlways}, {"never", Arrays::kNever}};
  if (options.get<std::size_t>("indent") > kWidestIndent) {
    throw OptionFault("indent", "it can be 16 at most");
  }
  return std::make_shared<JsonFormat>(Settings{choices.at(options.get<std::string>("split_arrays")),
                                               options.get<std::size_t>("indent"), options.get<bool>("omit_empty")});
}

}  // namespace

std::unique_ptr<Document> document_of(const Value& value) {
  return std::make_unique<JsonDocument>(share(value.json()));
}

FormatComponent component() {
  using enum OptionType;
  return {{"json",
           "A document, several in a row, JSON Lines, or an array of messages.",
           "format:\n  json: {split_arrays: never}",
           {{.name = "split_arrays",
             .type = kChoice,
             .help = "When an array at the top gives a message for each item. By default, if it is empty or starts "
                     "with an object.",
             .fallback = "of_objects",
             .choices = {"of_objects", "always", "never"}},
            {"indent", kCount, "In writing: the spaces for each level. With 0 a message is one line.", "0"},
            {"omit_empty", kBoolean, "In writing: leave out empty strings, arrays and objects, as FHIR demands.",
             "false"}}},
          make,
          std::make_shared<JsonFormat>(Settings()),
          {".json", ".jsonl", ".ndjson"},
          true};
}

FormatComponent row_component() {
  return {
      {"row", "A row of a database. It is JSON, in which a path finds a name whatever its case.", "format: row", {}},
      [](const Options& /*options*/) { return std::make_shared<JsonFormat>(Settings{.names_loosely = true}); }};
}

}  // namespace levity::json
