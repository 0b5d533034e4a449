#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace levity {

/// An exact number that keeps its decimal places: 78.90 stays 78.90.
class Decimal {
 public:
  static constexpr std::size_t kMostDigits = 1000;
  static constexpr int kQuotientPlaces = 20;

  explicit Decimal(std::int64_t whole) : text_(std::to_string(whole)) {}

  /// Takes a sign, digits, a point and an exponent, with white space around them.
  static std::optional<Decimal> parse(std::string_view text);

  /// A JSON number, which keeps its spelling. If it is past the limits, calculating with it throws Fault.
  static Decimal spelled(std::string_view text) { return Decimal(std::string(text)); }

  const std::string& text() const { return text_; }
  std::optional<std::int64_t> whole() const;

  /// To exactly `places` decimal places; a half goes away from zero.
  Decimal rounded(int places) const;
  Decimal floor() const;

  /// These throw Fault on division by zero, and past kMostDigits.
  Decimal operator+(const Decimal& other) const;
  Decimal operator-(const Decimal& other) const;
  Decimal operator*(const Decimal& other) const;
  Decimal operator/(const Decimal& other) const;
  Decimal operator%(const Decimal& other) const;
  Decimal operator-() const { return Decimal(0) - *this; }

  std::strong_ordering operator<=>(const Decimal& other) const;
  bool operator==(const Decimal& other) const { return (*this <=> other) == 0; }

 private:
  struct Scaled;
  explicit Decimal(const Scaled& number);
  explicit Decimal(std::string text) : text_(std::move(text)) {}

  std::string text_;
};

}  // namespace levity
