#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/document.hpp"
#include "engine/path.hpp"
#include "engine/support/charset.hpp"

namespace levity {

class Expression;
class Scanner;

/// A channel's say in how bytes become text.
struct CharsetRules {
  /// Holds whatever the message declares.
  std::optional<Charset> forced;
  /// Holds where the message declares nothing.
  std::optional<Charset> fallback;
};

/// One message of a file or frame.
struct Record {
  std::string_view content;
  /// Where it starts, from 1.
  std::size_t line = 1;
  TextPairs meta = {};
  /// Why it is no message, where only the rest of its file shows that. It is fixed wording.
  std::string_view flaw = {};
};
using RecordVisitor = FunctionRef<void(Record)>;

/// Cuts one file or frame into messages. RecordReader drives it. Where it can tell where a bad message ends, it
/// passes that on like any other, so that the message fails alone when it is parsed.
class Splitter {
 public:
  /// What is done about a byte order mark.
  enum class Mark : std::uint8_t {
    /// It is taken off, and UTF-16 and UTF-32 become UTF-8.
    kApply,
    /// The same, and each message gets a mark, because another character set would otherwise be assumed.
    kApplyAndRepeat,
    kLeave,
  };

  virtual ~Splitter() = default;

  /// Visits the whole messages at the front of `pending`, and returns how many bytes it is done with. The rest come
  /// again with more after them, unless these are the `last`. Throws Fault if it cannot go on.
  virtual std::size_t take(std::string_view pending, bool last, RecordVisitor visit) = 0;

  Mark mark = Mark::kApply;
  /// About the file as a whole.
  std::vector<std::string> warnings;
  /// The file is a list by its nature, such as rows or an array, even if it has only one message.
  bool listed = false;
};

/// Turns bytes into documents and back. It does no I/O, and threads may share it. Bad content throws Fault.
class Format {
 public:
  virtual ~Format() = default;

  /// As Document::format gives it.
  virtual std::string_view name() const = 0;

  /// By default all of a file is one message, with its bytes as they are.
  virtual std::unique_ptr<Splitter> splitter(const CharsetRules& charsets) const;

  virtual std::unique_ptr<Document> parse(Bytes content, const CharsetRules& charsets) const = 0;

  /// A new document from a template.
  virtual std::unique_ptr<Document> build(Pieces content) const = 0;

  /// A new document with the content of one in any format. Call the function `convert`, not this.
  virtual std::unique_ptr<Document> take_from(Document& other) const = 0;

  /// Compiles the path at the scanner's position. If none of this format starts there, it takes nothing and gives
  /// nullptr. `condition` compiles a condition inside the path.
  virtual PathPtr compile(Scanner& scanner, FunctionRef<Expression()> condition) const;
};
using FormatPtr = std::shared_ptr<const Format>;

/// The same content in another format. Throws Fault.
std::unique_ptr<Document> convert(Document& document, const Format& format);

}  // namespace levity
