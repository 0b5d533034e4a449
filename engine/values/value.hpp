#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "engine/values/decimal.hpp"
#include "engine/values/timestamp.hpp"

namespace levity {

/// What an expression yields. By default it is missing.
class Value {
 public:
  struct Missing {};
  struct Null {};
  struct Text {
    std::string text;
    /// For text that was read from HL7 and has parts or formatting: the same, in HL7's notation.
    /// Writing the value back into HL7 uses this, so that a copied field keeps its structure.
    std::string notation = {};
  };
  struct Binary {
    std::string bytes;
  };
  using List = std::vector<Value>;
  struct Object {
    std::vector<std::string> names;
    List values;
  };

  Value() = default;
  Value(Null null) : data_(null) {}
  Value(Text text) : data_(std::move(text)) {}
  Value(std::string text) : data_(Text{std::move(text)}) {}
  Value(Binary binary) : data_(std::move(binary)) {}
  Value(Decimal number) : data_(std::move(number)) {}
  Value(const Timestamp& time) : data_(time) {}
  Value(List list) : data_(std::move(list)) {}
  Value(Object object) : data_(std::move(object)) {}
  Value(std::same_as<bool> auto truth) : data_(truth) {}

  /// The value as one kind, or nullptr if it is another.
  template <typename Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&data_);
  }
  template <typename Kind>
  bool is() const {
    return std::holds_alternative<Kind>(data_);
  }

  /// Missing, null, or text or a list with nothing in it.
  bool empty() const;

  /// As text; missing and null give none. Throws Fault for a list, an object, or bytes that are not UTF-8.
  std::string text() const;
  /// As text(), but bytes come as they are.
  std::string bytes() const;
  /// As a condition. Empty values and the text `false` are false. Throws Fault for a list.
  bool truth() const;
  /// Text is read as a number. Throws Fault.
  Decimal number() const;
  std::int64_t integer() const;
  /// A list's items. An empty value has none, and any other is its own only item.
  List items() const;

  /// Two numbers or two times are equal by what they mean; all else by its text. Null equals only null.
  bool equals(const Value& other) const;

  std::string json() const;
  void append_json(std::string& out) const;
  /// About how much memory it holds.
  std::size_t footprint() const;

 private:
  std::variant<Missing, Null, bool, Text, Decimal, Timestamp, Binary, List, Object> data_;
};

}  // namespace levity
