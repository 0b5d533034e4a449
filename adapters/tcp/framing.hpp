#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/options.hpp"
#include "engine/support/bytes.hpp"

namespace levity::tcp {

/// How a stream is cut into messages. A frame is `head(message)`, the message, and `end`.
struct Framing {
  enum class Kind : std::uint8_t {
    kDelimiter,
    kLength,
    kClose,
    /// Each frame is `max_size` bytes, and nothing else.
    kFixed,
  };

  Kind kind = Kind::kClose;
  std::string start = {};
  std::string end = {};
  /// Of the length, in bytes or digits.
  std::size_t width = 0;
  bool digits = false;
  bool big_endian = true;
  bool counts_itself = false;
  std::size_t max_size = 128 * kMiB;

  static std::vector<OptionSpec> specs();
  static Framing from(const Options& options);

  /// Throws Fault if the other side would not get this message back out of its frame.
  std::string head(std::string_view message) const;
  std::string wrap(std::string_view message) const { return head(message).append(message).append(end); }

  /// The size of the message after `prefix`, which is `width` bytes. Nothing if that is no length.
  std::optional<std::uint64_t> read_length(std::string_view prefix) const;
};

}  // namespace levity::tcp
