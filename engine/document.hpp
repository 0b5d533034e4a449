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

/// A message's content in some format. Paths read and change it. It is parsed only as far as it is used, so even
/// reading changes it, and one thread uses it at a time. Bad content throws Fault.
class Document {
 public:
  using LeafVisitor = FunctionRef<void(const std::string& path, const Value& value)>;

  virtual ~Document() = default;

  /// An independent copy. It shares the original bytes.
  virtual std::unique_ptr<Document> copy() const = 0;

  /// The content as it goes out. Where nothing needs to change, these are the very bytes that came in.
  virtual Bytes bytes() = 0;

  /// About how much memory it holds besides the bytes that came in.
  virtual std::size_t footprint() const = 0;

  /// Visits each non-empty leaf in order. One that cannot be decoded comes as bytes.
  virtual void leaves(LeafVisitor visit) = 0;

  /// Oddities that do not stop it from being read, for a person to see.
  virtual std::vector<std::string> warnings() = 0;

  /// The zone that the message gives to its times that name none.
  virtual std::optional<Zone> zone() = 0;
};

}  // namespace levity
