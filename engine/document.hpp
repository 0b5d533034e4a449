#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/support/bytes.hpp"
#include "engine/support/function_ref.hpp"
#include "engine/values/value.hpp"

namespace levity {

class Format;

/// A message's content in some format. Paths read and change it. It is parsed only as far as it is used, so even
/// reading changes it, and one thread uses it at a time. Bad content throws Fault.
class Document {
 public:
  using LeafVisitor = FunctionRef<void(const std::string& path, const Value& value)>;

  virtual ~Document() = default;

  /// Such as "hl7".
  virtual std::string_view format() const = 0;

  /// An independent copy. It shares the original bytes.
  virtual std::unique_ptr<Document> copy() const = 0;

  /// The content as it goes out. Where nothing needs to change, these are the very bytes that came in.
  virtual Bytes bytes() = 0;

  /// The content as JSON on one line. Conversions between formats go through this.
  virtual void append_json(std::string& out) = 0;

  /// A conversion that only this document's format knows, or else nullptr.
  virtual std::unique_ptr<Document> give_to(const Format& /*format*/) { return nullptr; }

  /// What stands once at the top of a file of several messages: a CSV header. It is `so_far`, which is the heading
  /// for the messages before this one, with what this one needs besides.
  virtual std::string heading(std::string_view so_far) { return std::string(so_far); }

  /// The message as it stands among others, with its line end, in a file that begins with `start`. That holds at least
  /// the heading. Throws Fault if the message does not fit under it.
  virtual std::string entry(std::string_view start);

  /// About how much memory it holds besides the bytes that came in.
  virtual std::size_t footprint() const = 0;

  /// Visits each non-empty leaf in order. One that cannot be decoded comes as bytes.
  virtual void leaves(LeafVisitor visit) = 0;

  /// Oddities that do not stop it from being read, for a person to see.
  virtual std::vector<std::string> warnings() { return {}; }

  /// The zone that the message gives to its times that name none.
  virtual std::optional<Zone> zone() { return std::nullopt; }
};

}  // namespace levity
