#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace levity::net {

/// The addresses that may connect to a listener. An IPv4 address is the same as its mapped form in IPv6.
class AllowList {
 public:
  /// Allows all.
  AllowList() = default;
  /// From addresses and CIDR ranges. Throws OptionFault.
  explicit AllowList(const std::vector<std::string>& entries);

  bool allows(const std::string& host) const;
  bool operator==(const AllowList&) const = default;

 private:
  struct Range {
    std::array<std::uint8_t, 16> first;
    std::int64_t bits;
    bool operator==(const Range&) const = default;
  };

  std::vector<Range> ranges_;
};

}  // namespace levity::net
