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
};

/// Turns bytes into documents and back. It does no I/O and keeps no state, so threads may share it.
/// Bad content throws Fault.
class Format {
 public:
  virtual ~Format() = default;

  /// Cuts a file into messages. Returns warnings about the file as a whole.
  virtual std::vector<std::string> split(std::string_view content, FunctionRef<void(Record)> visit) const = 0;

  virtual std::unique_ptr<Document> parse(Bytes content, const CharsetRules& charsets) const = 0;

  /// A new document from a template.
  virtual std::unique_ptr<Document> build(Pieces content) const = 0;

  /// Compiles the path at the scanner's position. If none of this format starts there, it takes nothing and gives
  /// nullptr. `condition` compiles a condition inside the path.
  virtual PathPtr compile(Scanner& scanner, FunctionRef<Expression()> condition) const = 0;
};
using FormatPtr = std::shared_ptr<const Format>;

}  // namespace levity
