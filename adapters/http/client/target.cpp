#include "adapters/http/client/target.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <limits>
#include <vector>

#include "engine/support/pattern.hpp"

namespace levity::http::client {
namespace {

constexpr std::size_t kLongestUrl = 64 * kKiB;

bool is_control(char c) { return (c >= 0 && c < ' ' && c != '\t') || c == '\x7F'; }

std::string encode_where(std::string_view text, bool (*unsafe)(char)) {
  std::string encoded;
  for (const char c : text) {
    if (unsafe(c)) {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    } else {
      encoded += c;
    }
  }
  return encoded;
}

void check_segment(std::string_view url, std::size_t value_at) {
  const std::size_t start = url.rfind('/', value_at - 1) + 1;
  const std::string_view segment = url.substr(start, url.find_first_of("/?", value_at) - start);
  if (segment.empty()) {
    throw Fault("a value for the URL's path is empty");
  }
  if (segment == "." || segment == "..") {
    throw Fault("a value for the URL's path is `.` or `..`");
  }
}

}  // namespace

std::string percent_encode(std::string_view text) {
  return encode_where(text, [](char c) { return !is_word(c) && c != '-' && c != '.' && c != '~'; });
}

std::string tidy_url(std::string_view text) {
  return encode_where(
      text, [](char c) { return static_cast<unsigned char>(c) <= ' ' || static_cast<unsigned char>(c) > '~'; });
}

std::string checked_origin(Pieces outline, const std::string& option) {
  static const Pattern origin(R"((?i)^(https?://(?:[\w.-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?)(?:[/?]|$))");
  static const Pattern with_user("^[^/]*//[^/?]*@");
  static const Pattern port(R"(:(\d+)$)");
  const std::string_view start = outline.front().literal;
  if (with_user.found_in(start)) {
    throw OptionFault(option, "a URL cannot hold a user or password", "give them under `auth:`");
  }
  const auto found = origin.extract(start, 1);
  if (outline.front().value && (!found || *found == start)) {
    throw OptionFault(option, "a message cannot choose the scheme, host or port",
                      "spell them out up to the `/`, and give each host a destination with a `filter`");
  }
  const std::int64_t number = parse_integer(port.extract(found.value_or(""), 1).value_or("1")).value_or(0);
  if (!found || number < 1 || number > std::numeric_limits<std::uint16_t>::max()) {
    throw OptionFault(option, "expected an http or https URL", "such as https://portal.example.org:8443/results");
  }
  for (const Piece& piece : outline) {
    if (has_control(piece.literal) || piece.literal.find('#') != std::string_view::npos) {
      throw OptionFault(option, "a URL to ask for cannot hold `#`, a line end or another control character",
                        "write `#` as %23");
    }
  }
  return *found;
}

std::string fill_url(Pieces pieces) {
  std::string url;
  std::vector<std::size_t> values;
  for (const Piece& piece : pieces) {
    url += tidy_url(piece.literal);
    if (piece.value) {
      values.push_back(url.size());
      url += percent_encode(piece.value->bytes());
    }
    if (url.size() > kLongestUrl) {
      throw Fault("the URL is longer than 64 KiB");
    }
  }
  const std::size_t query = url.find('?');
  for (const std::size_t at : values) {
    if (at <= query) {
      check_segment(url, at);
    }
  }
  return url;
}

bool has_control(std::string_view text) { return std::ranges::any_of(text, is_control); }

bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return is_word(c) || std::string_view("!#$%&'*+-.^`|~").find(c) != std::string_view::npos;
  });
}

void check_header(const std::string& name, Pieces outline) {
  if (!is_token(name)) {
    throw OptionFault("headers", fmt::format("{} cannot name a header", quote(name)));
  }
  if (const std::string lower = ascii_lower(name); lower == "content-length" || lower == "transfer-encoding") {
    throw OptionFault("headers", fmt::format("`{}` follows from the body", name), "leave it out");
  }
  if (std::ranges::any_of(outline, has_control, &Piece::literal)) {
    throw OptionFault("headers", fmt::format("`{}` holds a line end or another control character", name));
  }
}

std::string fill_header(Pieces pieces) {
  std::string text;
  for (const Piece& piece : pieces) {
    text += encode_where(piece.literal, is_control);  // One in an `else` is not in the outline.
    text += piece.value ? encode_where(piece.value->text(), is_control) : "";
  }
  return text;
}

}  // namespace levity::http::client
