#include "parsers/xml/markup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/regex/pending/unicode_iterator.hpp>
#include <charconv>
#include <iterator>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity::xml {
namespace {

constexpr auto kNowhere = std::string_view::npos;
constexpr std::string_view kSpecial = "<>&\"'";
constexpr std::array<std::string_view, kSpecial.size()> kEntities{"&lt;", "&gt;", "&amp;", "&quot;", "&apos;"};

/// A tag that is cut short ends where the next one starts.
Markup tag_at(std::string_view text, std::size_t begin) {
  Markup tag{Markup::Kind::kStart, begin};
  char open = '\0';
  for (std::size_t at = begin + 1; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '<' || (c == '>' && open == '\0')) {
      tag.end = c == '<' ? at : at + 1;
      tag.kind = text[at - 1] == '/' ? Markup::Kind::kEmpty : tag.kind;
      return tag;
    }
    if (open == '\0' && (c == '"' || c == '\'')) {
      open = c;
      ++tag.attributes;
    } else if (c == open) {
      open = '\0';
    }
  }
  return {Markup::Kind::kNone, begin, text.size()};
}

void append_reference(std::string& out, std::string_view reference) {
  if (const auto* entity = std::ranges::find(kEntities, reference); entity != kEntities.end()) {
    out += kSpecial[entity - kEntities.begin()];
    return;
  }
  constexpr int kDecimal = 10;
  constexpr int kHexadecimal = 16;
  const bool hex = reference.starts_with("&#x");
  std::uint32_t code = 0;
  std::from_chars(reference.begin() + (hex ? 3 : 2), reference.end(), code, hex ? kHexadecimal : kDecimal);
  *boost::utf8_output_iterator(std::back_inserter(out)) = code;
}

bool needs_escape(char c, Place place) {
  switch (c) {
    case '<':
    case '>':
    case '&':
    case '\r':
      return true;
    case '\n':
    case '\t':
      return place != Place::kText;
    default:
      return (c == '"' && place == Place::kDoubleQuotes) || (c == '\'' && place == Place::kSingleQuotes);
  }
}

}  // namespace

Markup next_markup(std::string_view text, std::size_t from) {
  using enum Markup::Kind;
  const std::size_t begin = std::min(text.find('<', from), text.size());
  const std::string_view rest = text.substr(begin);
  const auto enclosed = [&](Markup::Kind kind, std::string_view opening, std::string_view closing) {
    const std::size_t found = rest.find(closing, opening.size());
    return found == kNowhere ? Markup{kNone, begin, text.size()} : Markup{kind, begin, begin + found + closing.size()};
  };
  if (rest.starts_with("</")) {
    const Markup tag = tag_at(text, begin);
    return {tag.kind == kNone ? kNone : kEnd, begin, tag.end};
  }
  if (rest.starts_with("<?")) {
    constexpr std::string_view kOpening = "<?xml";
    const bool declares = rest.starts_with(kOpening) && is_blank(rest.substr(kOpening.size(), 1));
    return enclosed(declares ? kDeclaration : kInstruction, "<?", "?>");
  }
  if (!rest.starts_with("<!")) {
    return tag_at(text, begin);
  }
  if (rest.starts_with("<!--")) {
    return enclosed(kComment, "<!--", "-->");
  }
  return rest.starts_with(kCdataStart) ? enclosed(kCdata, kCdataStart, kCdataEnd) : enclosed(kDoctype, "<!", ">");
}

void append_lines(std::string& out, std::string_view text, Place place) {
  const std::size_t start = out.size();
  for (std::size_t cr = text.find('\r'); cr != kNowhere; cr = text.find('\r')) {
    out.append(text.substr(0, cr)).append(text.substr(cr).starts_with("\r\n") ? "" : "\n");
    text.remove_prefix(cr + 1);
  }
  out += text;
  if (place != Place::kText) {
    const auto is_break = [](char c) { return c == '\n' || c == '\t'; };
    std::replace_if(out.begin() + static_cast<std::ptrdiff_t>(start), out.end(), is_break, ' ');
  }
}

void append_decoded(std::string& out, std::string_view spelled, Place place) {
  while (!spelled.empty()) {
    const auto* special = std::ranges::find_if(spelled, [](char c) { return c == '&' || c == '<'; });
    append_lines(out, {spelled.begin(), special}, place);
    spelled = {special, spelled.end()};
    if (spelled.starts_with('&')) {
      const std::size_t length = spelled.find(';') + 1;
      append_reference(out, spelled.substr(0, length));
      spelled.remove_prefix(length);
    } else if (!spelled.empty()) {
      const std::size_t end = spelled.find(kCdataEnd);
      append_lines(out, spelled.substr(0, end).substr(kCdataStart.size()), place);
      spelled.remove_prefix(end + kCdataEnd.size());
    }
  }
}

std::size_t find_forbidden(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool control = static_cast<unsigned char>(text[at]) < ' ' && kSpace.find(text[at]) == kNowhere;
    if (control || (text[at] == '\xEF' && (text.substr(at, 3) == "\uFFFE" || text.substr(at, 3) == "\uFFFF"))) {
      return at;
    }
  }
  return kNowhere;
}

void refuse_forbidden(std::string_view text) {
  if (const std::size_t at = find_forbidden(text); at != kNowhere) {
    throw Fault("a value has a control character that XML cannot hold; use replace() or base64()",
                fmt::format("it is byte {} of {}", at + 1, quote(text)));
  }
}

std::string escaped(std::string_view text, Place place) {
  refuse_forbidden(text);
  std::string out;
  out.reserve(text.size());
  for (const char c : text) {
    if (!needs_escape(c, place)) {
      out += c;
    } else if (const std::size_t special = kSpecial.find(c); special != kNowhere) {
      out += kEntities.at(special);
    } else {
      out += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return out;
}

std::string spell_attribute(std::string_view name, std::string_view value) {
  return fmt::format(R"( {}="{}")", name, escaped(value, Place::kDoubleQuotes));
}

}  // namespace levity::xml
