#include "engine/values/decimal.hpp"

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

Integer power_of_ten(int exponent) { return pow(Integer(10), static_cast<unsigned>(exponent)); }

Integer nonzero(Integer divisor) {
  if (divisor == 0) {
    throw Fault("division by zero");
  }
  return divisor;
}

Integer divide_rounding(const Integer& dividend, const Integer& divisor) {
  const Integer size = (abs(dividend) * 2 + abs(divisor)) / (abs(nonzero(divisor)) * 2);
  return (dividend < 0) == (divisor < 0) ? size : -size;
}

}  // namespace

/// The number `units` / 10^`places`.
struct Decimal::Scaled {
  Integer units;
  int places = 0;

  static Scaled of(std::string_view text) {
    if (text.size() <= kMostDigits && text.find_first_of("eE") == std::string_view::npos) {
      return of_digits(text);
    }
    const auto plain = parse(text);
    if (!plain) {
      throw Fault("a number has more than 1000 digits");
    }
    return of_digits(plain->text_);
  }

  static Scaled of_digits(std::string_view text) {
    Scaled number;
    for (const char c : text) {
      if (is_digit(c)) {
        number.units = number.units * 10 + (c - '0');
      }
    }
    if (const auto point = text.find('.'); point != std::string_view::npos) {
      number.places = static_cast<int>(text.size() - point - 1);
    }
    if (text.starts_with('-')) {
      number.units = -number.units;
    }
    return number;
  }

  Scaled with_places(int wanted) const {
    return {wanted >= places ? units * power_of_ten(wanted - places)
                             : divide_rounding(units, power_of_ten(places - wanted)),
            wanted};
  }

  static std::pair<Scaled, Scaled> aligned(const Decimal& left, const Decimal& right) {
    const Scaled a = of(left.text_);
    const Scaled b = of(right.text_);
    const int places = std::max(a.places, b.places);
    return {a.with_places(places), b.with_places(places)};
  }
};

Decimal::Decimal(const Scaled& number) {
  const Scaled plain = number.with_places(std::max(number.places, 0));
  const auto places = static_cast<std::size_t>(plain.places);
  text_ = abs(plain.units).str();
  text_.insert(0, places + 1 - std::min(places + 1, text_.size()), '0');
  if (text_.size() > kMostDigits) {
    throw Fault("a number has more than 1000 digits");
  }
  if (places > 0) {
    text_.insert(text_.size() - places, ".");
  }
  if (plain.units < 0) {
    text_.insert(0, "-");
  }
}

std::optional<Decimal> Decimal::parse(std::string_view text) {
  text = trim(text);
  std::optional<std::int64_t> exponent = 0;
  if (const auto mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    const std::string_view written = text.substr(mark + 1);
    exponent = parse_integer(written.substr(written.starts_with('+') && !written.starts_with("+-") ? 1 : 0));
    text = text.substr(0, mark);
  }
  std::string digits(text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0));
  if (const auto point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
  }
  constexpr auto kLimit = static_cast<std::int64_t>(kMostDigits);
  if (digits.empty() || digits.size() > kMostDigits || !all_digits(digits) || !exponent || *exponent > kLimit ||
      *exponent < -kLimit) {
    return std::nullopt;
  }
  Scaled number = Scaled::of_digits(text);
  number.places -= static_cast<int>(*exponent);
  const std::int64_t zeros_added = std::max(-number.places, 0);
  if (number.places >= kLimit || std::ssize(digits) + zeros_added > kLimit) {
    return std::nullopt;
  }
  return Decimal(number);
}

std::optional<std::int64_t> Decimal::whole() const {
  const Decimal nearest = rounded(0);
  return nearest == *this ? parse_integer(nearest.text_) : std::nullopt;
}

Decimal Decimal::rounded(int places) const { return Decimal(Scaled::of(text_).with_places(places)); }

Decimal Decimal::floor() const {
  const Decimal nearest = rounded(0);
  return nearest > *this ? nearest - Decimal(1) : nearest;
}

Decimal Decimal::operator+(const Decimal& other) const {
  const auto [a, b] = Scaled::aligned(*this, other);
  return Decimal(Scaled{a.units + b.units, a.places});
}

Decimal Decimal::operator-(const Decimal& other) const {
  const auto [a, b] = Scaled::aligned(*this, other);
  return Decimal(Scaled{a.units - b.units, a.places});
}

Decimal Decimal::operator*(const Decimal& other) const {
  const Scaled a = Scaled::of(text_);
  const Scaled b = Scaled::of(other.text_);
  return Decimal(Scaled{a.units * b.units, a.places + b.places});
}

Decimal Decimal::operator/(const Decimal& other) const {
  const auto [a, b] = Scaled::aligned(*this, other);
  const int kept = std::max(0, Scaled::of(text_).places - Scaled::of(other.text_).places);
  const int places = kept + kQuotientPlaces;
  Scaled quotient{divide_rounding(a.units * power_of_ten(places), b.units), places};
  while (quotient.places > kept && quotient.units % 10 == 0) {
    quotient = {quotient.units / 10, quotient.places - 1};
  }
  return Decimal(quotient);
}

Decimal Decimal::operator%(const Decimal& other) const {
  const auto [a, b] = Scaled::aligned(*this, other);
  return Decimal(Scaled{a.units % nonzero(b.units), a.places});
}

std::strong_ordering Decimal::operator<=>(const Decimal& other) const {
  const auto [a, b] = Scaled::aligned(*this, other);
  return a.units.compare(b.units) <=> 0;
}

}  // namespace levity
