#include "engine/support/charset.hpp"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unicode/ustring.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity {
namespace {

constexpr char kEscape = 0x1B;

/// HL7 table 0211, where ICU does not know the name or reads it as a bare two-byte set. Keys are as `key_of` gives.
constexpr std::array<std::pair<std::string_view, const char*>, 11> kHl7Names{{{"ISOIR14", "ISO-2022-JP"},
                                                                              {"ISOIR87", "ISO-2022-JP"},
                                                                              {"ISOIR159", "ISO-2022-JP-1"},
                                                                              {"ISOIR100", "ISO-8859-1"},
                                                                              {"ISOIR192", "UTF-8"},
                                                                              {"JISX0202", "ISO-2022-JP"},
                                                                              {"GB180302000", "GB18030"},
                                                                              {"KSX1001", "EUC-KR"},
                                                                              {"CNS116431992", "EUC-TW"},
                                                                              {"UNICODE", "UTF-8"},
                                                                              {"UNICODEUTF8", "UTF-8"}}};

/// ICU reads six characters of JIS X 0208 as Microsoft's code page does. ISO IR87 means the second of each pair.
constexpr std::array<std::pair<char16_t, char16_t>, 6> kMicrosoftAndJis{
    {{0xFF5E, 0x301C}, {0x2225, 0x2016}, {0xFF0D, 0x2212}, {0xFFE0, 0x00A2}, {0xFFE1, 0x00A3}, {0xFFE2, 0x00AC}}};

/// JIS X 0201 has these two where ASCII has the backslash and the tilde. In a message they are those delimiters.
constexpr char16_t kYen = 0xA5;
constexpr char16_t kOverline = 0x203E;

bool is_jis(std::string_view name) { return name.starts_with("ISO_2022,locale=ja"); }

std::span<const std::pair<char16_t, char16_t>> corrections_for(std::string_view name) {
  return std::span(kMicrosoftAndJis).first(is_jis(name) ? kMicrosoftAndJis.size() : 0);
}

std::string key_of(std::string_view name) {
  std::string key = ascii_upper(name);
  std::erase_if(key, [](char c) { return !is_letter(c) && !is_digit(c); });
  return key;
}

bool failed(UErrorCode status) { return U_FAILURE(status) != 0; }
std::int32_t length_of(std::string_view text) { return static_cast<std::int32_t>(text.size()); }

icu::LocalUConverterPointer open_strict(const char* name) {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUConverterPointer converter(ucnv_open(name, &status));
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  ucnv_setFromUCallBack(converter.getAlias(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  return converter;
}

std::string corrected_utf8(const char* name, icu::UnicodeString wide) {
  for (const auto& [in_icu, meant] : corrections_for(name)) {
    wide.findAndReplace(in_icu, meant);
  }
  std::string text;
  wide.toUTF8String(text);
  return text;
}

std::optional<std::string> to_utf8(const char* name, std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeString wide(bytes.begin(), length_of(bytes), open_strict(name).getAlias(), status);
  if (failed(status)) {
    return std::nullopt;
  }
  if (is_jis(name)) {
    wide.findAndReplace(kYen, u'\\').findAndReplace(kOverline, u'~');
  }
  return corrected_utf8(name, std::move(wide));
}

}  // namespace

bool is_utf8(std::string_view bytes) {
  if (is_ascii(bytes)) {
    return true;
  }
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t length = 0;
  u_strFromUTF8(nullptr, 0, &length, bytes.begin(), length_of(bytes), &status);
  return status == U_BUFFER_OVERFLOW_ERROR;
}

std::optional<Charset> Charset::find(std::string_view name) {
  std::string key = key_of(name);
  if (const auto* known = std::ranges::find(kHl7Names, key, &decltype(kHl7Names)::value_type::first);
      known != kHl7Names.end()) {
    key = known->second;
  } else {
    key = key.starts_with("8859") ? "ISO-8859-" + key.substr(4) : std::string(trim(name));
  }
  if (key == "UTF-8") {
    return Charset();
  }
  UErrorCode status = U_ZERO_ERROR;
  const char* lasting_name = ucnv_getAlias(key.c_str(), 0, &status);
  if (lasting_name == nullptr || to_utf8(lasting_name, "MSH|^+&") != "MSH|^+&") {
    return std::nullopt;
  }
  const auto converter = open_strict(lasting_name);
  if (ucnv_getType(converter.getAlias()) == UCNV_UTF8) {
    return Charset();
  }
  return Charset(lasting_name, ucnv_getMaxCharSize(converter.getAlias()) == 1 ? Kind::kSingleByte : Kind::kMultiByte);
}

Charset Charset::named(std::string_view name) {
  if (const auto found = find(name)) {
    return *found;
  }
  const std::string key = key_of(name);
  if (key.find("UTF16") != std::string::npos || key.find("UTF32") != std::string::npos || key.starts_with("UCS")) {
    throw Fault("UTF-16 and UTF-32 cannot be used here",
                "their characters can hold frame bytes; have the peer use UTF-8");
  }
  throw Fault("unknown character set", quote(name) + "; use a name such as 8859/1, windows-1252 or UNICODE UTF-8");
}

bool Charset::reads_as_ascii(std::string_view bytes) const {
  return is_ascii(bytes) && (kind_ != Kind::kMultiByte || bytes.find(kEscape) == std::string_view::npos);
}

std::optional<std::string> Charset::decode(std::string_view bytes) const {
  if (kind_ == Kind::kUtf8 ? is_utf8(bytes) : reads_as_ascii(bytes)) {
    return std::string(bytes);
  }
  return kind_ == Kind::kUtf8 ? std::nullopt : to_utf8(name_, bytes);
}

std::optional<std::string> Charset::encode(std::string_view text) const {
  if (kind_ == Kind::kUtf8 || reads_as_ascii(text)) {
    return std::string(text);
  }
  auto wide = icu::UnicodeString::fromUTF8(text);
  for (const auto& [in_icu, meant] : corrections_for(name_)) {
    wide.findAndReplace(meant, in_icu);
  }
  const auto converter = open_strict(name_);
  std::string bytes(UCNV_GET_MAX_BYTES_FOR_STRING(static_cast<std::size_t>(wide.length()),
                                                  static_cast<std::size_t>(ucnv_getMaxCharSize(converter.getAlias()))),
                    '\0');
  UErrorCode status = U_ZERO_ERROR;
  const std::int32_t length = wide.extract(bytes.data(), length_of(bytes), converter.getAlias(), status);
  if (failed(status)) {
    return std::nullopt;
  }
  bytes.resize(static_cast<std::size_t>(length));
  // Even when strict, ICU drops invisible characters and writes some others as look-alikes.
  return to_utf8(name_, bytes) == corrected_utf8(name_, wide) ? std::optional(std::move(bytes)) : std::nullopt;
}

std::string Charset::mask(std::string_view bytes) const {
  if (reads_as_ascii(bytes)) {
    return std::string(bytes);
  }
  std::string mask(bytes.size(), '\x80');
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer converter(ucnv_open(name_, &status));
  for (const char* next = bytes.begin(); next != bytes.end() && !failed(status);) {
    const UChar32 character = ucnv_getNextUChar(converter.getAlias(), &next, bytes.end(), &status);
    const char last = next[-1];
    if (!failed(status) && (character == static_cast<unsigned char>(last) || (character == kYen && last == '\\') ||
                            (character == kOverline && last == '~'))) {
      mask[static_cast<std::size_t>(next - 1 - bytes.begin())] = last;
    }
  }
  return mask;
}

void MarkReader::transcode(std::string_view bytes, bool last, std::string& out) {
  constexpr std::size_t kSpare = 4;
  std::u16string wide(bytes.size() + kSpare, u'\0');
  char16_t* end = wide.data();
  const char* next = bytes.begin();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_toUnicode(converter_.get(), &end, wide.data() + wide.size(), &next, bytes.end(), nullptr,
                 static_cast<UBool>(last), &status);
  if (failed(status)) {
    throw Fault(std::string("the byte order mark says ") + name_ + ", but the rest is not");
  }
  icu::UnicodeString(wide.data(), static_cast<std::int32_t>(end - wide.data())).toUTF8String(out);
}

void MarkReader::feed(std::string_view bytes, bool last, std::string& out) {
  constexpr std::size_t kLongestMark = 4;
  std::string first;
  if (start_) {
    if (start_->append(bytes).size() < kLongestMark && !last) {
      return;
    }
    first = std::move(*start_);
    start_.reset();
    UErrorCode status = U_ZERO_ERROR;
    std::int32_t length = 0;
    name_ = ucnv_detectUnicodeSignature(first.data(), length_of(first.substr(0, kLongestMark)), &length, &status);
    // The marks of UTF-7 and other rare forms are also the start of ordinary text.
    name_ = name_ != nullptr && std::string_view(name_).starts_with("UTF-") && first[0] != '+' ? name_ : nullptr;
    bytes = std::string_view(first).substr(marked() ? static_cast<std::size_t>(length) : 0);
    if (marked() && std::string_view(name_) != "UTF-8") {
      converter_ = {open_strict(name_).orphan(), ucnv_close};
    }
  }
  if (converter_) {
    transcode(bytes, last, out);
  } else {
    out += bytes;
  }
}

std::string apply_byte_order_mark(std::string_view bytes) {
  std::string text;
  MarkReader().feed(bytes, true, text);
  return text;
}

}  // namespace levity
