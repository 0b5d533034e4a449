#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct UConverter;

namespace levity {

bool is_utf8(std::string_view bytes);

/// A character set in which ASCII text reads as itself. Text inside the engine is UTF-8.
class Charset {
 public:
  /// UTF-8.
  Charset() = default;

  /// By HL7 name (`8859/1`, `ISO IR87`) or by any name that ICU knows. UTF-16, UTF-32 and EBCDIC are not found.
  static std::optional<Charset> find(std::string_view name);
  /// The same, but throws Fault.
  static Charset named(std::string_view name);

  const char* name() const { return name_; }
  bool operator==(const Charset& other) const { return std::string_view(name_) == other.name_; }

  /// Whether a byte inside a character can equal an ASCII delimiter, as in Shift-JIS, Big5 and ISO-2022.
  bool hides_delimiters() const { return kind_ == Kind::kMultiByte; }

  /// These give nothing for bytes or characters that the set does not have. Nothing is ever substituted.
  std::optional<std::string> decode(std::string_view bytes) const;
  std::optional<std::string> encode(std::string_view text) const;

  /// A copy of the same length, in which each byte that is not an ASCII character of its own is 0x80.
  std::string mask(std::string_view bytes) const;

 private:
  enum class Kind : std::uint8_t { kUtf8, kSingleByte, kMultiByte };

  Charset(const char* name, Kind kind) : name_(name), kind_(kind) {}
  bool reads_as_ascii(std::string_view bytes) const;

  const char* name_ = "UTF-8";
  Kind kind_ = Kind::kUtf8;
};

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Takes the byte order mark off a stream, and turns the stream into UTF-8 if the mark says UTF-16 or UTF-32.
class MarkReader {
 public:
  /// Appends to `out`. Throws Fault if the bytes are not what the mark says.
  void feed(std::string_view bytes, bool last, std::string& out);
  bool marked() const { return name_ != nullptr; }

 private:
  void transcode(std::string_view bytes, bool last, std::string& out);

  /// The first bytes, until there are enough to tell.
  std::optional<std::string> start_ = "";
  const char* name_ = nullptr;
  std::shared_ptr<UConverter> converter_;
};

/// A file's bytes without their byte order mark, and as UTF-8 if the mark says UTF-16 or UTF-32.
std::string apply_byte_order_mark(std::string_view bytes);

}  // namespace levity
