#include "parsers/text/encoding.hpp"

#include <fmt/format.h>

#include "engine/fault.hpp"

namespace levity::text {

Encoding Encoding::of(std::string_view content, const CharsetRules& rules) {
  if (content.starts_with(kByteOrderMark)) {
    return {Charset(), true};
  }
  return {rules.forced.value_or(rules.fallback.value_or(Charset()))};
}

std::string_view Encoding::decode(std::string_view content, std::string& scratch) const {
  content.remove_prefix(marked && content.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  if (charset == Charset() && is_utf8(content)) {
    return content;
  }
  auto text = charset.decode(content);
  if (!text) {
    throw Fault(fmt::format(
        "the message is not valid {}; name its character set with `charset:` or --charset, such as windows-1252",
        charset.name()));
  }
  return scratch = std::move(*text);
}

std::string Encoding::encode(std::string text) const {
  if (charset == Charset()) {
    return marked ? text.insert(0, kByteOrderMark) : std::move(text);
  }
  auto bytes = charset.encode(text);
  if (!bytes) {
    throw Fault(fmt::format("{} lacks a character of the message; use ascii(), or another `charset`", charset.name()));
  }
  return std::move(*bytes);
}

Splitter::Mark mark_for(const CharsetRules& rules) {
  return Encoding::of("", rules).charset == Charset() ? Splitter::Mark::kApply : Splitter::Mark::kApplyAndRepeat;
}

}  // namespace levity::text
