#include "parsers/hl7/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"
#include "parsers/hl7/escapes.hpp"

namespace levity::hl7 {
namespace {

constexpr auto kNowhere = std::string_view::npos;
constexpr std::string_view kCharsetAdvice =
    "name the sender's character set with `charset:`, such as `charset: 8859/1`";

/// MSH-1 and MSH-2 are the delimiters themselves, so they have no parts.
bool is_declaration(SegmentId id, const Address& address) {
  return id == kHeader && (address.field == 1 || address.field == 2);
}

using Word = std::uint64_t;

/// How many of the eight bytes at `text` are `byte`.
int count_in_word(const char* text, char byte) {
  constexpr Word kOnes = 0x0101'0101'0101'0101;
  constexpr Word kLowBits = 0x7F * kOnes;
  Word word = 0;
  std::memcpy(&word, text, sizeof(word));
  word ^= kOnes * static_cast<unsigned char>(byte);
  const Word zeros = ~(((word & kLowBits) + kLowBits) | word | kLowBits) >> 7U;
  return static_cast<int>((zeros * kOnes) >> 56U);
}

}  // namespace

const Encoding& Fields::encoding() {
  if (!encoding_) {
    encoding_ = Encoding::of(segments_.text(kHeader), segments_.delimiters(), rules_);
  }
  return *encoding_;
}

std::string_view Fields::mask(SegmentId id) {
  if (segments_.plain(id) || !encoding().charset.hides_delimiters()) {
    return segments_.text(id);
  }
  const auto [entry, added] = masks_.try_emplace(id);
  if (added) {
    entry->second = encoding().charset.mask(segments_.text(id));
  }
  return entry->second;
}

void Fields::Span::narrow(std::string_view mask, Delimiter delimiter, int skipped) {
  const std::string_view within = mask.substr(0, end);
  // Fields are short, so counting separators a word at a time is quicker here than a search for each.
  constexpr std::size_t kNearby = 256;
  const std::size_t stop = delimiter == kAbsent ? begin : std::min(end, begin + kNearby);
  std::size_t at = begin;
  for (; skipped > 0 && at + sizeof(Word) <= stop; at += sizeof(Word)) {
    const int count = count_in_word(&within[at], static_cast<char>(delimiter));
    if (count >= skipped) {
      break;
    }
    skipped -= count;
  }
  for (; skipped > 0 && at < stop; ++at) {
    skipped -= static_cast<int>(within[at] == delimiter);
  }
  begin = at;
  for (; skipped > 0; --skipped) {
    const std::size_t next = find(within, delimiter, begin);
    if (next == kNowhere) {
      begin = end;
      padding.append(static_cast<std::size_t>(skipped), static_cast<char>(delimiter));
      reachable = reachable && delimiter != kAbsent;
      return;
    }
    begin = next + 1;
  }
  constexpr std::size_t kTooShortToSearch = 24;
  if (end - begin > kTooShortToSearch) {
    end = std::min(end, find(within, delimiter, begin));
    return;
  }
  end = static_cast<std::size_t>(std::find(within.begin() + begin, within.end(), delimiter) - within.begin());
}

Fields::Span Fields::locate(SegmentId id, const Address& address) {
  const Delimiters& delimiters = segments_.delimiters();
  const std::string_view text = mask(id);
  Span span{0, text.size()};
  if (is_declaration(id, address)) {
    const bool has_parts = std::max({address.repetition, address.component, address.subcomponent}) > 1;
    return has_parts ? Span()
                     : Span{address.field == 1 ? 3U : 4U, address.field == 1 ? 4 : delimiters.declaration_length()};
  }
  int passed = 1;
  if (cursor_.segment == id && cursor_.field == address.field && cursor_.repetition <= address.repetition) {
    span.begin = cursor_.begin;
    span.end = cursor_.field_end;
    passed = cursor_.repetition;
  } else if (address.field > 0) {
    span.narrow(text, delimiters.field, address.field - (id == kHeader ? 1 : 0));
  }
  if (address.repetition > 0) {
    const std::size_t field_end = span.end;
    span.narrow(text, delimiters.repetition, address.repetition - passed);
    if (address.repetition > 1 && span.padding.empty()) {
      cursor_ = {id, address.field, address.repetition, span.begin, field_end};
    }
  }
  if (address.component > 0) {
    span.narrow(text, delimiters.component, address.component - 1);
  }
  if (address.subcomponent > 0) {
    span.narrow(text, delimiters.subcomponent, address.subcomponent - 1);
  }
  return span;
}

std::string_view Fields::raw(SegmentId id, const Address& address) {
  const Span span = locate(id, address);
  return segments_.text(id).substr(span.begin, span.end - span.begin);
}

int Fields::repetitions(SegmentId id, int field) {
  const Span span = locate(id, {field});
  if (span.begin == span.end || is_declaration(id, {field})) {
    return span.begin == span.end ? 0 : 1;
  }
  const Delimiter separator = segments_.delimiters().repetition;
  const std::string_view text = mask(id).substr(span.begin, span.end - span.begin);
  return separator == kAbsent ? 1 : 1 + static_cast<int>(std::ranges::count(text, static_cast<char>(separator)));
}

std::string Fields::decode(SegmentId id, int field, std::string_view raw) {
  if (segments_.plain(id)) {
    return std::string(raw);
  }
  auto text = encoding().charset.decode(raw);
  if (!text) {
    throw Fault(fmt::format("{}{} is not valid {}; {}", spell(segments_.name(id)),
                            field > 0 ? fmt::format("-{}", field) : "", encoding().charset.name(), kCharsetAdvice));
  }
  return std::move(*text);
}

Value Fields::value_of(std::string text) {
  const Delimiters& own = segments_.delimiters();
  if (text == "\"\"") {
    return Value::Null();
  }
  if (is_plain(text, own)) {
    return text;
  }
  if (find(text, own.escape) != kNowhere && encoding().charset != Charset()) {
    text = resolve_hex(text, own, encoding().charset);
  }
  std::string notation;
  append_transcribed(notation, text, own, Delimiters());
  return Value::Text{unescape(notation), std::move(notation)};
}

Value Fields::read(SegmentId id, const Address& address) {
  const std::string_view bytes = raw(id, address);
  if (bytes.empty()) {
    return {};
  }
  std::string text = decode(id, address.field, bytes);
  if (address.field > 0) {
    return is_declaration(id, address) ? Value(std::move(text)) : value_of(std::move(text));
  }
  // A whole segment reads as its notation.
  const std::size_t declaration = id == kHeader ? segments_.delimiters().declaration_length() : 0;
  std::string notation = id == kHeader ? R"(MSH|^~\&)" : "";
  const std::string rest =
      resolve_hex(std::string_view(text).substr(declaration), segments_.delimiters(), encoding().charset);
  append_transcribed(notation, rest, segments_.delimiters(), Delimiters());
  return Value::Text{notation, notation};
}

void Fields::visit_leaves(SegmentId id, const std::string& prefix, Document::LeafVisitor visit) {
  const Delimiters& delimiters = segments_.delimiters();
  const std::string_view text = segments_.text(id);
  const std::string_view marks = mask(id);
  Address at{id == kHeader ? 2 : 0, 1, 1, 1};
  std::size_t start = id == kHeader ? delimiters.declaration_length() : 0;
  for (std::size_t i = start; i <= text.size(); ++i) {
    if (i < text.size() && !delimiters.separates(marks[i])) {
      continue;
    }
    if (const std::string_view bytes = text.substr(start, i - start); !bytes.empty() && at.field > 0) {
      auto decoded = segments_.plain(id) ? std::string(bytes) : encoding().charset.decode(bytes);
      const Value value = decoded ? value_of(std::move(*decoded)) : Value(Value::Binary{std::string(bytes)});
      visit(fmt::format("{}-{}[{}].{}.{}", prefix, at.field, at.repetition, at.component, at.subcomponent), value);
    }
    start = i + 1;
    if (i == text.size() || marks[i] == delimiters.field) {
      at = {at.field + 1, 1, 1, 1};
    } else if (marks[i] == delimiters.repetition) {
      at = {at.field, at.repetition + 1, 1, 1};
    } else if (marks[i] == delimiters.component) {
      at = {at.field, at.repetition, at.component + 1, 1};
    } else {
      ++at.subcomponent;
    }
  }
}

void Fields::leaves(Document::LeafVisitor visit) {
  visit("MSH[1]-1[1].1.1", read(kHeader, {1}));
  visit("MSH[1]-2[1].1.1", read(kHeader, {2}));
  std::unordered_map<Name, int> seen;
  for (SegmentId id = kHeader; id != kNoSegment; id = segments_.next(id)) {
    if (const Name name = segments_.name(id); name != kNoName) {
      visit_leaves(id, fmt::format("{}[{}]", spell(name), ++seen[name]), visit);
    }
  }
}

Fields::Content Fields::content() {
  if (!content_ && is_ascii(segments_.original())) {
    content_ = Content::kAscii;
  } else if (!content_) {
    content_ = is_utf8(segments_.original()) ? Content::kUtf8 : Content::kOther;
  }
  return *content_;
}

std::string Fields::encode(std::string text) {
  if (is_ascii(text)) {
    return text;
  }
  const Encoding& own = encoding();
  if (own.basis != Encoding::Basis::kStated && content() == Content::kOther) {
    throw Fault(fmt::format("the message is not UTF-8, so text beyond ASCII cannot be added; {}", kCharsetAdvice));
  }
  if (own.basis != Encoding::Basis::kStated && own.basis != Encoding::Basis::kUndeclared &&
      content() == Content::kAscii) {
    throw Fault("MSH-18 allows no text beyond ASCII; set MSH-18 first, or use ascii()", quote(text));
  }
  auto bytes = own.charset.encode(text);
  if (!bytes) {
    throw Fault(fmt::format("{} lacks a character of the value; set MSH-18 to UNICODE UTF-8 first, or use ascii()",
                            own.charset.name()),
                quote(text));
  }
  return std::move(*bytes);
}

std::string Fields::to_raw(std::string_view notation) {
  const Delimiters standard;
  std::string text(notation);
  if (notation.find("\\X") != kNowhere && encoding().charset != Charset()) {
    text = resolve_hex(text, standard, Charset());
  }
  if (segments_.delimiters() != standard) {
    append_transcribed(text, std::exchange(text, {}), standard, segments_.delimiters());
  }
  return encode(std::move(text));
}

void Fields::move_cursor(int field, const Span& span, std::size_t growth) {
  if (field < cursor_.field) {
    cursor_.begin += growth;
    cursor_.field_end += growth;
  } else if (field == cursor_.field && span.begin >= cursor_.begin) {
    cursor_.field_end += growth;
  } else if (field == cursor_.field) {
    cursor_ = {};
  }
}

void Fields::splice(SegmentId id, int field, const Span& span, std::string_view raw) {
  if (!span.reachable) {
    throw Fault("MSH-2 does not declare the delimiter that this path needs");
  }
  const bool declares_charset = id == kHeader && field == kCharsetField;
  const Encoding old = declares_charset ? encoding() : Encoding();
  const std::size_t length = span.end - span.begin;
  segments_.replace(id, span.begin, length, span.padding.empty() ? raw : span.padding + std::string(raw));
  if (cursor_.segment == id) {
    move_cursor(field, span, span.padding.size() + raw.size() - length);
  }
  if (const auto known = masks_.find(id); known != masks_.end()) {
    known->second.replace(span.begin, length, span.padding + encoding().charset.mask(raw));
  }
  if (declares_charset) {
    convert_from(old);
  }
}

void Fields::write_raw(SegmentId id, const Address& address, std::string_view raw) {
  if (const Span span = locate(id, address); span.padding.empty() || !raw.empty()) {
    splice(id, address.field, span, raw);
  }
}

void Fields::convert_from(const Encoding& old) {
  const Delimiters& delimiters = segments_.delimiters();
  const Encoding wanted = Encoding::of(decode(kHeader, 0, segments_.text(kHeader)), delimiters, {});
  if (wanted.basis == Encoding::Basis::kUndeclared) {
    // Without its label the message keeps its bytes, and they go on meaning the same.
    rules_.fallback = old.basis == Encoding::Basis::kStated ? old.charset : rules_.fallback;
    encoding_.reset();
    return;
  }
  if (wanted.basis == Encoding::Basis::kUnknownName) {
    throw Fault("MSH-18 is set to an unknown character set", quote(raw(kHeader, {kCharsetField})));
  }
  const bool ascii = wanted.basis == Encoding::Basis::kAscii;
  for (SegmentId id = kHeader; id != kNoSegment; id = segments_.next(id)) {
    // Decoding comes first, so that bytes in an unknown set never get a false label.
    const std::string decoded = decode(id, 0, segments_.text(id));
    if (!ascii && wanted.charset == old.charset) {
      continue;
    }
    const std::string text = resolve_hex(decoded, delimiters, old.charset);
    const auto bytes = wanted.charset.encode(text);
    if (!bytes || (ascii && !is_ascii(text))) {
      throw Fault(fmt::format("{} has a character that the new MSH-18 lacks; use ascii() on it first",
                              spell(segments_.name(id))));
    }
    segments_.replace(id, 0, segments_.text(id).size(), *bytes);
  }
  encoding_ = wanted;
  content_ = ascii ? Content::kAscii : Content::kUtf8;
  rules_ = {};
  cursor_ = {};
  masks_.clear();
}

void Fields::insert_repetition(SegmentId id, const Address& address, std::string_view raw) {
  const Span span = locate(id, address);
  if (!span.padding.empty() || (address.repetition == 1 && repetitions(id, address.field) == 0)) {
    write_raw(id, address, raw);
    return;
  }
  const Delimiter separator = segments_.delimiters().repetition;
  splice(id, address.field, {.begin = span.begin, .end = span.begin, .reachable = separator != kAbsent},
         std::string(raw) + static_cast<char>(separator));
}

void Fields::append_repetition(SegmentId id, int field, std::string_view raw) {
  const Span span = locate(id, {field});
  const Delimiter separator = segments_.delimiters().repetition;
  if (span.begin == span.end) {
    splice(id, field, span, raw);
  } else {
    splice(id, field, {span.end, span.end, std::string(1, static_cast<char>(separator)), separator != kAbsent}, raw);
  }
}

void Fields::erase_repetition(SegmentId id, const Address& address) {
  Span span = locate(id, {address.field, address.repetition});
  if (!span.padding.empty()) {
    return;
  }
  if (const std::string_view text = mask(id);
      span.end < text.size() && text[span.end] == segments_.delimiters().repetition) {
    ++span.end;
  } else if (address.repetition > 1) {
    --span.begin;
  }
  splice(id, address.field, span, "");
}

}  // namespace levity::hl7
