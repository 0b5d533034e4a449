#include "parsers/xml/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/fault.hpp"
#include "engine/support/module.hpp"
#include "engine/support/text.hpp"
#include "parsers/text/encoding.hpp"
#include "parsers/xml/library.hpp"
#include "parsers/xml/markup.hpp"

namespace levity::xml {
namespace {

using namespace std::string_view_literals;
constexpr auto kNowhere = std::string_view::npos;

/// The value of `version` or `encoding` in the declaration, where it stands in the text. It is empty if there is none.
std::string_view declared(std::string_view text, std::string_view name) {
  const Markup first = next_markup(text, 0);
  text = text.substr(0, first.kind == Markup::Kind::kDeclaration ? first.end : 0);
  const std::size_t open = text.find_first_of("\"'", text.find(name));
  if (open == kNowhere) {
    return {};
  }
  const std::string_view rest = text.substr(open + 1);
  return rest.substr(0, rest.find(text[open]));
}

bool names_wide(std::string_view label) {
  const std::string name = ascii_upper(label);
  return name.find("16") == "UTF-"sv.size() || name.find("32") == "UTF-"sv.size() || name == "UTF16" ||
         name.find("UCS") != kNowhere;
}

std::string declaring_utf8(std::string text) {
  const std::string_view label = declared(text, "encoding");
  return label.empty() ? text : text.replace(label.data() - text.data(), label.size(), "UTF-8");
}

/// For bytes whose mark, or whose zeros, show their character set.
Source decode_evident(std::string_view bytes) {
  const std::string_view missing = bytes.starts_with("<\0"sv)   ? "\xFF\xFE"
                                   : bytes.starts_with("\0<"sv) ? "\xFE\xFF"
                                                                : "";
  std::string text = apply_byte_order_mark(std::string(missing).append(bytes));
  if (!is_utf8(text)) {
    throw Fault("the byte order mark says UTF-8, but the rest is not");
  }
  Source source{.text = {}, .marked = bytes.starts_with(kByteOrderMark)};
  const std::string_view label = declared(text, "encoding");
  const bool says_utf8 = Charset::find(label) == Charset();
  if (!label.empty() && !(source.marked ? says_utf8 : names_wide(label) || ascii_upper(label) == "UNICODE")) {
    source.warning = fmt::format("the XML declares {}, but its first bytes say {}, and it is read as that",
                                 quote(label), source.marked ? "UTF-8" : "UTF-16 or UTF-32");
  }
  source.relabelled = !label.empty() && !(source.marked && says_utf8);
  source.text = share(source.relabelled ? declaring_utf8(std::move(text)) : std::move(text));
  return source;
}

Source decode_declared(const Bytes& content, const CharsetRules& rules) {
  Source source{content};
  const std::string_view label = declared(*content, "encoding");
  const std::optional<Charset> named = label.empty() ? std::nullopt : Charset::find(label);
  if (!label.empty() && !named && !rules.forced) {
    if (!names_wide(label)) {
      throw Fault("the XML declares an unknown character set; name it with `charset:` or --charset", quote(label));
    }
    source.warning = fmt::format("the XML declares {}, but its bytes are not that", quote(label));
  }
  const Charset charset = rules.forced.value_or(named.value_or(rules.fallback.value_or(Charset())));
  std::string scratch;
  const std::string_view text = text::Encoding{charset}.decode(*content, scratch);
  source.relabelled = !label.empty() && named != charset;
  if (source.relabelled) {
    source.text = share(declaring_utf8(std::string(text)));
  } else if (text != *content) {
    source.text = share(std::move(scratch));
  }
  return source;
}

[[noreturn]] void refuse_at(std::string_view before, const std::string& cause) {
  throw Fault(fmt::format("XML refused at line {}, column {}: {}", 1 + std::ranges::count(before, '\n'),
                          before.size() - before.rfind('\n'), cause));
}

void check_limits(std::string_view text) {
  using enum Markup::Kind;
  std::size_t depth = 0;
  for (Markup markup = next_markup(text, 0); markup.kind != kNone; markup = next_markup(text, markup.end)) {
    const std::string_view before = text.substr(0, markup.begin);
    if (markup.kind == kDoctype && text.substr(markup.begin).starts_with("<!DOCTYPE")) {
      refuse_at(before, "a DOCTYPE is not allowed, because it can pull in files and multiply text");
    }
    if (depth == kDeepest && (markup.kind == kStart || markup.kind == kEmpty)) {
      refuse_at(before, fmt::format("it is nested more than {} deep", kDeepest));
    }
    if (markup.attributes > kMostAttributes) {
      refuse_at(before, fmt::format("an element has more than {} attributes", kMostAttributes));
    }
    depth += markup.kind == kStart ? 1 : 0;
    depth -= markup.kind == kEnd && depth > 0 ? 1 : 0;
  }
}

}  // namespace

const Library& library() {
  static const auto* const loaded = static_cast<const Library*>(load_module("xml"));
  return *loaded;
}

bool is_wide(std::string_view bytes) {
  return std::ranges::any_of(std::array{"\xFF\xFE"sv, "\xFE\xFF"sv, "\0\0\xFE\xFF"sv, "<\0"sv, "\0<"sv},
                             [&](std::string_view start) { return bytes.starts_with(start); });
}

void check_text(std::string_view text) {
  if (!trim(text).starts_with('<')) {
    throw Fault(is_blank(text) ? "not XML: it is empty" : "not XML: it does not start with `<`",
                is_blank(text) ? "" : quote(text));
  }
  if (declared(text, "version") == "1.1" && (text.find("\u0085") != kNowhere || text.find("\u2028") != kNowhere)) {
    throw Fault("the line ends that only XML 1.1 has, U+0085 and U+2028, cannot be read");
  }
  // After the root element, Xerces would take one for the end.
  if (const std::size_t nul = text.find('\0'); nul != kNowhere) {
    refuse_at(text.substr(0, nul), "it has a NUL byte");
  }
  check_limits(text);
  library().check(text);
}

Source read_source(const Bytes& content, const CharsetRules& rules) {
  const bool evident = is_wide(*content) || content->starts_with(kByteOrderMark);
  Source source = evident ? decode_evident(*content) : decode_declared(content, rules);
  check_text(*source.text);
  return source;
}

std::string encode(std::string text) {
  const std::string_view label = declared(text, "encoding");
  const std::optional<Charset> charset = label.empty() ? Charset() : Charset::find(label);
  if (charset == Charset()) {
    return text;
  }
  std::optional<std::string> bytes = charset ? charset->encode(text) : std::nullopt;
  return bytes ? std::move(*bytes) : declaring_utf8(std::move(text));
}

}  // namespace levity::xml
