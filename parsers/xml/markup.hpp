#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// XML as text. Xerces says whether it is well-formed; this finds where things stand in it, so that they can keep
/// their spelling.
namespace levity::xml {

constexpr std::size_t kDeepest = 256;
constexpr std::size_t kMostAttributes = 1000;

constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kCdataStart = "<![CDATA[";
constexpr std::string_view kCdataEnd = "]]>";
constexpr std::string_view kSchemaInstance = "http://www.w3.org/2001/XMLSchema-instance";

struct Markup {
  enum class Kind : std::uint8_t {
    /// There is no more, or it does not end.
    kNone,
    kStart,
    kEmpty,
    kEnd,
    kComment,
    kCdata,
    kInstruction,
    kDeclaration,
    kDoctype,
  };

  Kind kind = Kind::kNone;
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t attributes = 0;
};

/// The first at or after `from`. The text need not be well-formed.
Markup next_markup(std::string_view text, std::size_t from);

inline bool is_blank(std::string_view text) { return text.find_first_not_of(kSpace) == std::string_view::npos; }

/// What a text or an attribute's value is spelled for.
enum class Place : std::uint8_t { kText, kDoubleQuotes, kSingleQuotes };

/// Appends what well-formed text stands for, with its references, CDATA sections and line ends resolved.
void append_decoded(std::string& out, std::string_view spelled, Place place);
/// The same where only line ends are resolved.
void append_lines(std::string& out, std::string_view text, Place place);

/// Where the first character is that XML has no way to hold, or npos.
std::size_t find_forbidden(std::string_view text);
/// Throws Fault if there is one.
void refuse_forbidden(std::string_view text);

/// Text that reads back the same. Throws as `refuse_forbidden` does.
std::string escaped(std::string_view text, Place place);
/// ` name="value"`.
std::string spell_attribute(std::string_view name, std::string_view value);

}  // namespace levity::xml
