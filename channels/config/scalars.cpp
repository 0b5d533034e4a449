#include "channels/config/scalars.hpp"

#include <algorithm>
#include <map>

#include "engine/support/pattern.hpp"
#include "engine/support/text.hpp"

namespace levity::config {
namespace {

constexpr std::int64_t kDay = 86'400'000;

/// A number with a unit, as a whole count of the smallest unit from `least` to `most`.
std::optional<std::int64_t> quantity(std::string_view text, const Units& units, std::int64_t least, std::int64_t most) {
  const std::size_t split = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = Decimal::parse(text.substr(0, split));
  const auto unit = units.find(ascii_lower(trim(text.substr(split))));
  const auto count = number && unit != units.end() ? (*number * Decimal(unit->second)).whole() : std::nullopt;
  return count >= least && count <= most ? count : std::nullopt;
}

Duration read_duration(const std::string& text) {
  const auto count = quantity(text, duration_units(), 1, 3650 * kDay);
  if (!count) {
    throw Fault("expected a duration with its unit, from 1ms to 3650d", "such as 250ms, 30s, 5m, 2h or 7d");
  }
  return Duration(*count);
}

std::size_t read_size(const std::string& text) {
  const auto count = quantity(text, size_units(), 0, std::int64_t{1} << 50);
  if (!count) {
    throw Fault("expected a size with its unit", "such as 512KiB, 64MiB or 2GiB");
  }
  return static_cast<std::size_t>(*count);
}

std::size_t read_count(const std::string& text) {
  const auto count = quantity(text, {{"", 1}}, 0, 1'000'000'000);
  if (!count) {
    throw Fault("expected a whole number");
  }
  return static_cast<std::size_t>(*count);
}

bool read_boolean(const std::string& text) {
  const std::string word = ascii_lower(text);
  if (word == "true" || word == "yes" || word == "on") {
    return true;
  }
  if (word != "false" && word != "no" && word != "off") {
    throw Fault("expected true or false");
  }
  return false;
}

std::string read_hex(const std::string& text) {
  std::string digits = Pattern("0[xX]|[ ,]").replace(text, "");
  auto bytes = from_hex(digits);
  if (!bytes || bytes->empty()) {
    throw Fault("expected bytes in hexadecimal", "such as 1C 0D");
  }
  return std::move(*bytes);
}

Address read_address(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const auto port = quantity(text.substr(colon + 1), {{"", 1}}, 0, UINT16_MAX);
  std::string host = colon == std::string::npos ? "" : text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (!port || host.empty() || host.find_first_of(bracketed ? " /" : " /:") != std::string::npos) {
    throw Fault("expected HOST:PORT", "such as 127.0.0.1:6661, or 0.0.0.0:6661 to listen on every interface");
  }
  return {bracketed ? host.substr(1, host.size() - 2) : host, static_cast<std::uint16_t>(*port)};
}

std::string read_choice(const std::string& text, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, ascii_lower(text));
  if (found == choices.end()) {
    throw Fault("not one of its choices", suggest(text, choices));
  }
  return *found;
}

}  // namespace

Units duration_units() {
  return {{"ms", 1}, {"s", 1000}, {"m", 60'000}, {"min", 60'000}, {"h", 3'600'000}, {"d", kDay}};
}

Units size_units() {
  return {{"b", 1},         {"kb", 1000},     {"mb", 1'000'000}, {"gb", 1'000'000'000},
          {"kib", 1 << 10}, {"mib", 1 << 20}, {"gib", 1 << 30}};
}

std::any read_scalar(const OptionSpec& spec, const std::string& text) {
  switch (spec.type) {
    case OptionType::kChoice:
      return read_choice(text, spec.choices);
    case OptionType::kBoolean:
      return read_boolean(text);
    case OptionType::kCount:
      return read_count(text);
    case OptionType::kSize:
      return read_size(text);
    case OptionType::kDuration:
      return read_duration(text);
    case OptionType::kHex:
      return read_hex(text);
    case OptionType::kAddress:
      return read_address(text);
    case OptionType::kZone:
      return Zone::named(text);
    case OptionType::kCharset:
      return Charset::named(text);
    case OptionType::kPattern:
      return Pattern(text);
    default:
      return text;
  }
}

}  // namespace levity::config
