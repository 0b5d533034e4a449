#include "adapters/file/envelope.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"
#include "parsers/csv/header.hpp"
#include "parsers/csv/writer.hpp"
#include "parsers/json/compose.hpp"
#include "parsers/json/syntax.hpp"
#include "parsers/text/encoding.hpp"
#include "parsers/xml/compose.hpp"
#include "parsers/xml/source.hpp"

namespace levity::file {
namespace {

/// Joins a template's pieces, with each value escaped for its place.
using Compose = std::function<std::string(Pieces)>;

std::string filled(const std::optional<Template>& text, const Context& context, const Compose& compose) {
  std::string result;
  if (text) {
    text->fill(context, [&](Pieces pieces) { result = compose(pieces); });
  }
  return result;
}

std::string join(Pieces pieces, FunctionRef<std::string(const Value&)> spell) {
  std::string text;
  for (const Piece& piece : pieces) {
    text.append(piece.literal).append(piece.value ? spell(*piece.value) : "");
  }
  return text;
}

/// Each line with this end, the last one too.
std::string ended(std::string_view text, std::string_view line_end) {
  std::string lines;
  text.remove_suffix(text.ends_with('\n') ? 1 : 0);
  if (!text.empty()) {
    for_each_piece(text, '\n', [&](std::string_view line) {
      lines.append(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0))).append(line_end);
    });
  }
  return lines;
}

std::string compose_text(Pieces pieces) {
  return join(pieces, [](const Value& value) {
    std::string text = value.text();
    if (text.find_first_of("\r\n") != std::string::npos) {
      throw Fault("a value in the header or trailer holds a line end; use replace()", quote(text));
    }
    return text;
  });
}

std::string compose_bytes(Pieces pieces) {
  return join(pieces, [](const Value& value) { return value.bytes(); });
}

/// The pieces are what stands between `<` and `>`.
std::string compose_start_tag(Pieces pieces) {
  std::vector<Piece> tag{{"<", {}}};
  tag.insert(tag.end(), pieces.begin(), pieces.end());
  return std::string(trim(xml::compose(tag).substr(1)));
}

/// Rows from a template. A cell that has a value in it is quoted as a whole if need be; any other stays as it is.
class CsvComposer {
 public:
  CsvComposer(char separator, std::string_view line_end) : writer_{{separator, true}, line_end} {}

  std::string compose(Pieces pieces) {
    for (const Piece& piece : pieces) {
      std::ranges::for_each(piece.literal, [this](char c) { take(c); });
      if (piece.value) {
        cell_ += piece.value->text();
        has_value_ = true;
      }
    }
    if (row_is_open_ || has_value_) {
      take('\n');
    }
    return std::exchange(rows_, {});
  }

 private:
  void take(char c) {
    row_is_open_ = c != '\n';
    if (c == '"' && (quoted_ || (literal_.empty() && !has_value_) || literal_.starts_with('"'))) {
      cell_ += !quoted_ && !literal_.empty() ? "\"" : "";  // Two in a row stand for one.
      quoted_ = !quoted_;
      literal_ += c;
    } else if (!quoted_ && (c == writer_.dialect.separator || c == '\n')) {
      end_cell();
      rows_ += c == '\n' ? std::string(writer_.line_end) : std::string(1, c);
    } else if (quoted_ || c != '\r') {
      cell_ += c;
      literal_ += c;
    }
  }

  void end_cell() {
    if (std::exchange(has_value_, false)) {
      writer_.append_cell(rows_, cell_);
    } else {
      rows_ += literal_;
    }
    cell_.clear();
    literal_.clear();
  }

  csv::Writer writer_;
  std::string rows_;
  /// The open cell: what it says, and what the template spells out of it.
  std::string cell_;
  std::string literal_;
  bool has_value_ = false;
  bool quoted_ = false;
  bool row_is_open_ = false;
};

Envelope both(const Wrapping& wrapping, const Context& context, const Compose& compose) {
  return {filled(wrapping.header, context, compose), filled(wrapping.trailer, context, compose)};
}

Envelope encoded(Envelope envelope, const Charset& charset) {
  const text::Encoding encoding{charset};
  return {encoding.encode(std::move(envelope.top)), encoding.encode(std::move(envelope.bottom))};
}

Envelope csv_envelope(const Wrapping& wrapping, const Contents& contents, const Context& context) {
  Envelope envelope;
  if (wrapping.header || wrapping.trailer) {
    const bool headed = contents.heading.find_first_of("\r\n") != std::string_view::npos;
    const Bytes own = context.message.document->bytes();
    const char separator = csv::dialect_of(headed ? contents.heading : *own, {}).separator;
    envelope = encoded(both(wrapping, context,
                            [&](Pieces pieces) { return CsvComposer(separator, contents.line_end).compose(pieces); }),
                       wrapping.charset);
  }
  const std::size_t mark = contents.heading.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  envelope.top.insert(0, contents.heading.substr(0, mark)).append(contents.heading.substr(mark));
  return envelope;
}

Envelope json_envelope(const Wrapping& wrapping, const Contents& contents, const Context& context) {
  if (wrapping.array) {
    const Envelope around = both(wrapping, context, json::compose);
    Envelope envelope{fmt::format("{}[", trim(around.top)), fmt::format("\n]{}\n", trim(around.bottom))};
    json::validate(envelope.top + envelope.bottom);
    return envelope;
  }
  return both(wrapping, context, [&](Pieces pieces) {
    const std::string text = json::compose(pieces);
    std::string line;
    if (!trim(text).empty()) {
      json::validate(text);
      json::append_formatted(line, text);
    }
    return ended(line, contents.line_end);
  });
}

Envelope xml_envelope(const Wrapping& wrapping, const Context& context) {
  const std::string tag = wrapping.root ? filled(wrapping.root, context, compose_start_tag) : "batch";
  const Envelope inner = both(wrapping, context, [&](Pieces pieces) { return ended(xml::compose(pieces), "\n"); });
  Envelope envelope{fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<{}>\n{}", tag, inner.top),
                    fmt::format("{}</{}>\n", inner.bottom, tag.substr(0, tag.find_first_of(" \t\r\n")))};
  if (wrapping.header || wrapping.trailer || wrapping.root) {
    xml::check_text(envelope.top + envelope.bottom);
  }
  return envelope;
}

}  // namespace

Envelope envelope_of(const Wrapping& wrapping, const Contents& contents, const Context& context) {
  const std::string_view format = context.message.document->format();
  if ((wrapping.array && format != "json") || (wrapping.root && format != "xml")) {
    throw Fault(fmt::format("`array` is for JSON and `root` is for XML, but the message is {}", format));
  }
  if (format == "hl7") {
    return hl7_envelope(wrapping, contents, context);
  }
  if (format == "csv") {
    return csv_envelope(wrapping, contents, context);
  }
  if (format == "json") {
    return json_envelope(wrapping, contents, context);
  }
  if (format == "xml") {
    return xml_envelope(wrapping, context);
  }
  if (format == "bytes") {
    return both(wrapping, context, compose_bytes);
  }
  return encoded(both(wrapping, context, [&](Pieces pieces) { return ended(compose_text(pieces), contents.line_end); }),
                 wrapping.charset);
}

}  // namespace levity::file
