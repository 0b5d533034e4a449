#include "adapters/tcp/framing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <map>

#include "engine/record_reader.hpp"
#include "engine/support/text.hpp"

namespace levity::tcp {
namespace {

constexpr std::size_t kMostDigits = 10;
constexpr std::size_t kLongestDelimiter = 64;

void refuse_foreign_options(const Options& options, const std::string& chosen) {
  const std::map<std::string, std::string> owners{{"frame_start", "delimiter"}, {"frame_end", "delimiter"},
                                                  {"length_bytes", "length"},   {"length_digits", "length"},
                                                  {"byte_order", "length"},     {"length_counts_itself", "length"}};
  for (const auto& [option, owner] : owners) {
    if (options.has(option) && owner != chosen) {
      throw OptionFault(option, fmt::format("`{}` belongs to `framing: {}`", option, owner));
    }
  }
}

void read_delimiters(const Options& options, Framing& framing) {
  if (!options.has("frame_end")) {
    throw OptionFault("framing", "`frame_end` is missing", "the bytes after each message, such as 0A for a line");
  }
  framing.kind = Framing::Kind::kDelimiter;
  framing.start = options.find<std::string>("frame_start").value_or("");
  framing.end = options.get<std::string>("frame_end");
  if (std::max(framing.start.size(), framing.end.size()) > kLongestDelimiter) {
    throw OptionFault("framing", fmt::format("a delimiter has {} bytes at most", kLongestDelimiter));
  }
}

void read_prefix(const Options& options, Framing& framing) {
  framing.kind = Framing::Kind::kLength;
  framing.digits = options.one_of({"length_bytes", "length_digits"}) == "length_digits";
  framing.width =
      framing.digits ? options.get<std::size_t>("length_digits") : std::stoul(options.get<std::string>("length_bytes"));
  framing.big_endian = options.find<std::string>("byte_order") != "little";
  framing.counts_itself = options.find<bool>("length_counts_itself").value_or(false);
  if (framing.width == 0 || framing.width > kMostDigits) {
    throw OptionFault("length_digits", fmt::format("it must be from 1 to {}", kMostDigits));
  }
  if (framing.digits && options.has("byte_order")) {
    throw OptionFault("byte_order", "digits have no byte order");
  }
}

void check_delimiters(const Framing& framing, std::string_view message) {
  // With a delimiter of 0A 0A, a message that ends in 0A would end a byte early.
  const std::string_view tail = message.substr(message.size() - std::min(message.size(), framing.end.size()));
  if (message.find(framing.end) != std::string::npos ||
      (std::string(tail) + framing.end).find(framing.end) < tail.size()) {
    throw Fault("the message holds the bytes that end a frame, so the receiver would see it cut short");
  }
  if (!framing.start.empty() && message.find(framing.start) != std::string::npos) {
    throw Fault("the message holds the bytes that start a frame, so the receiver could take its end for a message");
  }
}

std::string write_length(const Framing& framing, std::size_t size) {
  std::uint64_t rest = size + (framing.counts_itself ? framing.width : 0);
  const std::uint64_t base = framing.digits ? 10 : 1U << CHAR_BIT;
  std::string prefix;
  for (; prefix.size() < framing.width; rest /= base) {
    prefix += static_cast<char>(rest % base + (framing.digits ? '0' : 0));
  }
  if (rest != 0) {
    throw Fault(fmt::format("the message has {} bytes, which is more than its length prefix can say", size));
  }
  if (framing.big_endian) {
    std::ranges::reverse(prefix);
  }
  return prefix;
}

}  // namespace

std::vector<OptionSpec> Framing::specs() {
  using enum OptionType;
  return {
      {.name = "framing",
       .type = kChoice,
       .help = "What ends a message: `delimiter` bytes, a `length` before it, or the `close` of its connection.",
       .required = true,
       .choices = {"delimiter", "length", "close"}},
      {"frame_start", kHex, "With `delimiter`: the bytes before each message. By default none."},
      {"frame_end", kHex, "With `delimiter`: the bytes after each message."},
      {.name = "length_bytes",
       .type = kChoice,
       .help = "With `length`: it is an unsigned binary number of this many bytes.",
       .choices = {"1", "2", "4"}},
      {"length_digits", kCount, "With `length`: it is this many ASCII digits, up to 10."},
      {.name = "byte_order",
       .type = kChoice,
       .help = "Of `length_bytes`. By default big.",
       .choices = {"big", "little"}},
      {"length_counts_itself", kBoolean, "Whether the length includes its own bytes. By default it does not."},
      {"max_size", kSize, "The largest message or reply that is taken in, up to 512MiB.", "128MiB"},
  };
}

Framing Framing::from(const Options& options) {
  const auto& chosen = options.get<std::string>("framing");
  refuse_foreign_options(options, chosen);
  Framing framing{.max_size = options.get<std::size_t>("max_size")};
  if (framing.max_size == 0 || framing.max_size > RecordReader::kLargestMessage) {
    throw OptionFault("max_size", "it must be from 1B to 512MiB");
  }
  if (chosen == "delimiter") {
    read_delimiters(options, framing);
  } else if (chosen == "length") {
    read_prefix(options, framing);
  }
  return framing;
}

std::string Framing::head(std::string_view message) const {
  if (kind == Kind::kDelimiter) {
    check_delimiters(*this, message);
  }
  return kind == Kind::kLength ? write_length(*this, message.size()) : start;
}

std::optional<std::uint64_t> Framing::read_length(std::string_view prefix) const {
  std::uint64_t length = 0;
  if (digits) {
    const std::string_view number = trim(prefix);
    if (number.empty() || !all_digits(number)) {
      return std::nullopt;
    }
    length = parse_integer(number).value_or(0);
  }
  for (std::size_t i = 0; i < width && !digits; ++i) {
    length = length << CHAR_BIT | static_cast<unsigned char>(prefix[big_endian ? i : width - 1 - i]);
  }
  const std::size_t own = counts_itself ? width : 0;
  return length < own ? std::nullopt : std::optional(length - own);
}

}  // namespace levity::tcp
