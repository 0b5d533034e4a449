#include "adapters/net/allow.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <climits>
#include <optional>

#include "engine/options.hpp"
#include "engine/support/text.hpp"

namespace levity::net {
namespace {

using Ip = std::array<std::uint8_t, 16>;

constexpr std::int64_t kBits = 128;
constexpr std::int64_t kMappedBits = 96;
constexpr Ip kMapped{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};

bool is_ipv4(const std::string& text) { return text.find(':') == std::string::npos; }

std::optional<Ip> parse(const std::string& text) {
  Ip address = kMapped;
  const int parsed = is_ipv4(text) ? ::inet_pton(AF_INET, text.c_str(), &address[kMappedBits / CHAR_BIT])
                                   : ::inet_pton(AF_INET6, text.c_str(), address.data());
  return parsed == 1 ? std::optional(address) : std::nullopt;
}

Ip prefix_of(Ip address, std::int64_t bits) {
  for (std::uint8_t& byte : address) {
    byte &= static_cast<std::uint8_t>(0xFF00U >> std::clamp<std::int64_t>(bits, 0, CHAR_BIT));
    bits -= CHAR_BIT;
  }
  return address;
}

}  // namespace

AllowList::AllowList(const std::vector<std::string>& entries) {
  if (entries.empty()) {
    throw OptionFault("allow", "an empty list allows nobody");
  }
  for (const std::string& entry : entries) {
    const std::size_t slash = entry.find('/');
    const std::optional<Ip> first = parse(entry.substr(0, slash));
    const std::int64_t most = is_ipv4(entry) ? kBits - kMappedBits : kBits;
    const std::int64_t bits = slash == std::string::npos ? most : parse_integer(entry.substr(slash + 1)).value_or(-1);
    if (!first || bits < 0 || bits > most) {
      throw OptionFault("allow", quote(entry) + " is no IP address or range",
                        "such as 10.1.2.3, 10.1.0.0/16 or fd00::/8");
    }
    ranges_.push_back({*first, bits + kBits - most});
    if (prefix_of(*first, ranges_.back().bits) != *first) {
      throw OptionFault("allow", quote(entry) + " is not the start of its range",
                        "for one address leave out the `/`, and for a range give its first address");
    }
  }
}

bool AllowList::allows(const std::string& host) const {
  if (ranges_.empty()) {
    return true;
  }
  const std::optional<Ip> address = parse(host.substr(0, host.find('%')));
  if (!address) {
    return false;
  }
  // `::/0` is all of IPv6, and none of IPv4.
  const std::int64_t fewest = prefix_of(*address, kMappedBits) == kMapped ? kMappedBits : 0;
  return std::ranges::any_of(ranges_, [&](const Range& range) {
    return range.bits >= fewest && prefix_of(*address, range.bits) == range.first;
  });
}

}  // namespace levity::net
