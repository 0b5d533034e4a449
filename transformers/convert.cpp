#include "engine/record_reader.hpp"
#include "parsers/data/tree.hpp"
#include "parsers/lineage.hpp"
#include "transformers/common.hpp"
#include "transformers/transformers.hpp"

namespace levity::transformers {
namespace {

class Convert final : public Step {
 public:
  explicit Convert(const Options& options)
      : to_(options.find<FormatPtr>("to").value_or(nullptr)),
        from_(options.find<FormatPtr>("from").value_or(nullptr)),
        value_(options.find<Template>("value")),
        into_(options.find<std::string>("into").value_or("")) {
    if (!to_ && !from_ && into_.empty()) {
      throw OptionFault("", "give `to`, `from` or `into`", "such as `convert: json`");
    }
    if (value_ && !from_) {
      throw OptionFault("value", "`value` needs `from`", "name the format that it is in, such as `from: json`");
    }
  }

  void apply(const Context& context, Emit emit) const override {
    Message& message = context.message;
    if (!into_.empty()) {
      message.variables.insert_or_assign(into_, from_ ? read_value(context) : value_of(*message.document));
      emit(message);
    } else if (!from_) {
      replace_document(message, levity::convert(*message.document, *to_));
      emit(message);
    } else {
      const std::shared_ptr<const Document> old = message.document->copy();
      read(context, [&](std::unique_ptr<Document> document) {
        Message part{succeeding(old, std::move(document)), message.variables};
        if (to_) {
          replace_document(part, levity::convert(*part.document, *to_));
        }
        emit(part);
      });
    }
  }

 private:
  /// Visits each message of the value, as if it were a file. Returns whether they are a list.
  bool read(const Context& context, FunctionRef<void(std::unique_ptr<Document>)> visit) const {
    const Value value = value_ ? value_->value(context) : Value::Binary{*context.message.document->bytes()};
    // Text is UTF-8 by now, whatever it says of itself.
    const CharsetRules charsets{value.is<Value::Binary>() ? std::nullopt : std::optional(Charset()), {}};
    RecordReader reader(*from_, charsets);
    std::size_t count = 0;
    reader.feed(value.bytes(), true, [&](const Record& record) {
      ++count;
      if (!record.flaw.empty()) {
        throw Fault(std::string(record.flaw));
      }
      visit(from_->parse(share(std::string(record.content)), charsets));
    });
    return reader.listed() || count > 1;
  }

  Value read_value(const Context& context) const {
    Value::List values;
    if (read(context, [&](std::unique_ptr<Document> document) { values.push_back(value_of(*document)); })) {
      return values;
    }
    return values.empty() ? Value() : std::move(values.front());
  }

  Value value_of(Document& document) const {
    if (to_) {
      const Bytes bytes = levity::convert(document, *to_)->bytes();
      return is_utf8(*bytes) ? Value(*bytes) : Value(Value::Binary{*bytes});
    }
    std::string json;
    document.append_json(json);
    data::Tree tree(json);
    return tree.value(tree.root());
  }

  FormatPtr to_;
  FormatPtr from_;
  std::optional<Template> value_;
  std::string into_;
};

}  // namespace

StepComponent convert() {
  using enum OptionType;
  return {
      .spec = {"convert",
               "Gives the message [another format](../formats.md#converting). It can also read a field or a "
               "variable as if it were a file, and can put the result in a variable and leave the message as it is.",
               R"(- convert:
    value: ${OBX-5}
    from: json
    into: var.panel
- convert:
    to:
      csv: {separator: ";"})",
               {{"to", kFormat, "The new format. With `into`, the variable gets the text in this format."},
                {"from", kFormat, "The format to read `value` in. Each message in it goes on, as in a file."},
                {"value", kTemplate, "What to read. By default, the message."},
                {"into", kVariable, "Gets the content as an object or a list, for paths such as `var.panel.code`."}},
               "to"},
      .make = [](const Options& options) { return std::make_shared<Convert>(options); },
      .whole_message = [](const Options& options) { return !options.has("into"); }};
}

}  // namespace levity::transformers
