#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/database/location.hpp"
#include "engine/support/function_ref.hpp"
#include "engine/values/value.hpp"

namespace levity::database {

/// A value on its way to a database or from one, as the database spells it. One that was read can be bound again, and
/// means the same.
struct Field {
  /// These are stored, so their letters are part of the store's format.
  enum class Kind : char {
    kNull = '0',
    kText = 's',
    kBinary = 'x',
    kBoolean = 'b',
    /// A whole number or a decimal.
    kNumber = 'n',
    kFloat = 'f',
    /// A date with a time of day.
    kTime = 't',
    /// The same from a message, for MariaDB and ODBC. It ends in an offset, which only some databases take.
    kInstant = 'i',
    kJson = 'j',
  };

  /// A missing value is empty text, and only null is NULL. A time that has to lose its offset is read from a clock in
  /// `zone`. Throws Fault for a list.
  static Field of(const Value& value, Dialect dialect, const Zone& zone);

  /// Numbers keep their digits, times are in ISO 8601, and bytes in base64.
  void append_json(std::string& out) const;

  /// The text, less the offset of an instant.
  std::string_view without_offset() const;

  bool operator==(const Field&) const = default;

  Kind kind = Kind::kNull;
  /// Of a boolean, `true` or `false`.
  std::string text = {};
};
using Fields = std::vector<Field>;

using Columns = std::shared_ptr<const std::vector<std::string>>;

/// Throws SqlError if two names differ at most in their case, which databases change as they please.
Columns columns_named(std::size_t count, FunctionRef<std::string(std::size_t index)> name_at);

struct Row {
  Columns columns;
  Fields fields = {};

  /// By name, in any case. Throws SqlError if there is no such column.
  const Field& at(const std::string& column) const;
  std::string json() const;
  /// About how much memory it holds.
  std::size_t footprint() const;
};

}  // namespace levity::database
