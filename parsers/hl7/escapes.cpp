#include "parsers/hl7/escapes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity::hl7 {
namespace {

constexpr std::string_view kLetters = "FSRTEP";
constexpr std::array kMembers{&Delimiters::field,        &Delimiters::component, &Delimiters::repetition,
                              &Delimiters::subcomponent, &Delimiters::escape,    &Delimiters::truncation};

/// Segment ends, frame bytes, and the escape that switches character sets.
bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' && c != '\t'; }

bool is_special(char c, const Delimiters& delimiters) { return delimiters.separates(c) || c == delimiters.escape; }

bool is_hex(std::string_view body) { return body.size() > 1 && body[0] == 'X' && from_hex(body.substr(1)); }

/// An escape that says how text is shown, or that is the sender's own.
bool is_formatting(std::string_view body) {
  constexpr std::array<std::string_view, 8> kCommands{".br", ".sp", ".fi", ".nf", ".in", ".ti", ".sk", ".ce"};
  if (body == "H" || body == "N") {
    return true;
  }
  if (std::ranges::find(kCommands, body.substr(0, 3)) != kCommands.end()) {
    return body.find_first_not_of("0123456789+- ", 3) == std::string_view::npos;
  }
  const bool own = body.size() > 1 && body[0] == 'Z' && std::ranges::all_of(body, is_word);
  return own || (body.size() > 4 && (body[0] == 'C' || body[0] == 'M') && from_hex(body.substr(1)));
}

struct Token {
  enum class Kind : std::uint8_t { kText, kSeparator, kEscapedDelimiter, kHex, kFormatting };

  Kind kind;
  /// As it is written.
  std::string_view source;

  std::string_view body() const { return source.substr(1, source.size() - 2); }
  char escaped(const Delimiters& delimiters) const {
    return static_cast<char>(delimiters.*kMembers.at(kLetters.find(source[1])));
  }
};

/// Takes the next token from text that is not empty.
Token take_token(std::string_view& text, const Delimiters& delimiters) {
  const auto take = [&](Token::Kind kind, std::size_t length) {
    const Token token{kind, text.substr(0, length)};
    text.remove_prefix(length);
    return token;
  };
  if (delimiters.separates(text[0])) {
    return take(Token::Kind::kSeparator, 1);
  }
  std::size_t next = 1;
  while (next < text.size() && !is_special(text[next], delimiters)) {
    ++next;
  }
  if (text[0] == delimiters.escape && next < text.size() && text[next] == delimiters.escape) {
    const std::string_view body = text.substr(1, next - 1);
    const auto letter = body.size() == 1 ? kLetters.find(body[0]) : std::string_view::npos;
    if (letter != std::string_view::npos && delimiters.*kMembers.at(letter) != kAbsent) {
      return take(Token::Kind::kEscapedDelimiter, next + 1);
    }
    if (is_hex(body) || is_formatting(body)) {
      return take(is_hex(body) ? Token::Kind::kHex : Token::Kind::kFormatting, next + 1);
    }
  }
  return take(Token::Kind::kText, next);
}

/// The bytes of a hexadecimal escape and of those right after it, which may finish its character. Takes those too,
/// and widens the token over them.
std::string take_hex_run(Token& token, std::string_view& text, const Delimiters& delimiters) {
  std::string bytes = from_hex(token.body().substr(1)).value_or("");
  for (std::string_view rest = text; !rest.empty(); text = rest) {
    const Token next = take_token(rest, delimiters);
    if (next.kind != Token::Kind::kHex) {
      break;
    }
    bytes += from_hex(next.body().substr(1)).value_or("");
    token.source = {token.source.begin(), next.source.end()};
  }
  return bytes;
}

void append_escape(std::string& out, std::string_view body, const Delimiters& delimiters) {
  if (delimiters.escape == kAbsent) {
    throw Fault("the value needs an escape, but MSH-2 declares no escape character");
  }
  if (std::ranges::any_of(body, [&](char c) { return is_special(c, delimiters); })) {
    if (body != ".br") {
      throw Fault("the value has a formatting escape that cannot be spelled with the message's delimiters");
    }
    body = "X0A";
  }
  out += static_cast<char>(delimiters.escape);
  out += body;
  out += static_cast<char>(delimiters.escape);
}

std::size_t role_of(char c, const Delimiters& delimiters) {
  return static_cast<std::size_t>(std::ranges::find(kMembers, c, [&](auto member) { return delimiters.*member; }) -
                                  kMembers.begin());
}

}  // namespace

bool is_plain(std::string_view text, const Delimiters& delimiters) {
  // Without an early exit the compiler vectorises this, which tells on documents of megabytes.
  const auto byte = [&](Delimiter delimiter) { return static_cast<char>(delimiter); };
  const std::array special{byte(delimiters.field), byte(delimiters.component), byte(delimiters.repetition),
                           byte(delimiters.escape), byte(delimiters.subcomponent)};
  unsigned char found = 0;
  for (const char c : text) {
    found |= static_cast<unsigned char>(static_cast<unsigned char>(c) < ' ');
    for (const char delimiter : special) {
      found |= static_cast<unsigned char>(c == delimiter);
    }
  }
  return found == 0 && (text.empty() || text.back() != delimiters.truncation);
}

void append_escaped(std::string& out, std::string_view text, const Delimiters& delimiters) {
  if (is_plain(text, delimiters)) {
    out += text;
    return;
  }
  for (const char& c : text) {
    if (c == '\n') {
      append_escape(out, ".br", delimiters);
    } else if (is_special(c, delimiters) || (c == delimiters.truncation && &c == &text.back())) {
      append_escape(out, kLetters.substr(role_of(c, delimiters), 1), delimiters);
    } else if (is_control(c)) {
      append_escape(out, fmt::format("X{:02X}", c), delimiters);
    } else {
      out += c;
    }
  }
}

void append_transcribed(std::string& out, std::string_view notation, const Delimiters& from, const Delimiters& to) {
  while (!notation.empty()) {
    const Token token = take_token(notation, from);
    const bool separates = token.kind == Token::Kind::kSeparator;
    const Delimiter separator = separates ? to.*kMembers.at(role_of(token.source[0], from)) : kAbsent;
    if (separator != kAbsent) {
      out += static_cast<char>(separator);
    } else if (token.kind == Token::Kind::kText || (separates && token.source[0] == from.subcomponent)) {
      append_escaped(out, token.source, to);
    } else if (token.kind == Token::Kind::kEscapedDelimiter) {
      append_escaped(out, std::string(1, token.escaped(from)), to);
    } else if (!separates) {
      append_escape(out, token.body(), to);
    } else {
      throw Fault("the value repeats, but MSH-2 declares no repetition separator");
    }
  }
}

std::string unescape(std::string_view notation) {
  const Delimiters standard;
  std::string text;
  while (!notation.empty()) {
    Token token = take_token(notation, standard);
    if (token.kind == Token::Kind::kEscapedDelimiter) {
      text += token.escaped(standard);
    } else if (token.kind == Token::Kind::kHex) {
      const std::string bytes = take_hex_run(token, notation, standard);
      text += is_utf8(bytes) ? bytes : token.source;
    } else {
      text += token.source == R"(\.br\)" ? "\n" : token.source;
    }
  }
  return text;
}

std::string resolve_hex(std::string_view notation, const Delimiters& delimiters, const Charset& charset) {
  std::string out;
  while (!notation.empty()) {
    Token token = take_token(notation, delimiters);
    const std::string bytes = token.kind == Token::Kind::kHex ? take_hex_run(token, notation, delimiters) : "";
    if (const auto text = is_ascii(bytes) ? std::nullopt : charset.decode(bytes)) {
      append_escaped(out, *text, delimiters);
    } else {
      out += token.source;
    }
  }
  return out;
}

}  // namespace levity::hl7
