#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "parsers/hl7/delimiters.hpp"

namespace levity::hl7 {

/// A segment's three-letter name packed in a number, or kNoName for a line that is not a segment.
using Name = std::uint32_t;
constexpr Name kNoName = 0;

constexpr Name name_of(std::string_view letters) {
  return static_cast<Name>(letters[0]) << 16U | static_cast<Name>(letters[1]) << 8U | static_cast<Name>(letters[2]);
}
constexpr Name kMsh = name_of("MSH");

std::string spell(Name name);

/// The name that a line starts with, in any letter case.
Name segment_name(std::string_view line, Delimiter field);

/// Without the byte order mark, frame bytes and white space that may stand before a segment.
std::string_view skip_lead(std::string_view text);

/// The name of the MSH, FHS, BHS, BTS or FTS segment that the text starts with, or kNoName. A trailer declares no
/// delimiters, so it counts only with `|` or `field` after its name.
Name boundary_name(std::string_view text, Delimiter field = '|');

/// Finds where segments end, for single messages and batches alike.
///
/// CR always ends one. Whether LF does depends on what ended the message's MSH. After LF it does. After CR it is
/// data, except at the end of the message. After CRLF it does when a segment follows.
class Lines {
 public:
  /// `in_envelope` tells that the text goes on from some that had FHS or BHS.
  explicit Lines(std::string_view text, bool in_envelope = false)
      : text_(text), next_cr_(text.find('\r')), next_lf_(text.find('\n')), in_envelope_(in_envelope) {}

  /// Where the last message but the first certainly starts, or zero.
  static std::size_t last_message(std::string_view text);
  bool in_envelope() const { return in_envelope_; }

  /// The next line that is not blank, without its end.
  std::optional<std::string_view> next();
  /// The name of that line if it is a header or a trailer; otherwise kNoName.
  Name boundary() const { return boundary_; }

  /// Whether an LF has ended a line so far, and whether one has been data although a segment seemed to follow.
  bool saw_lf_end() const { return saw_lf_end_; }
  bool saw_doubtful_lf() const { return saw_doubtful_lf_; }

 private:
  enum class Ending : std::uint8_t { kCr, kCrLf, kLf };

  std::size_t end_of_line(bool boundary);
  bool lf_ends_line(std::string_view after);
  bool ends_message(std::string_view after) const;
  void take_header(std::string_view header);

  std::string_view text_;
  std::size_t position_ = 0;
  std::size_t next_cr_;
  std::size_t next_lf_;
  Ending ending_ = Ending::kLf;
  Delimiter field_ = '|';
  Name boundary_ = kNoName;
  bool in_envelope_;
  bool saw_lf_end_ = false;
  bool saw_doubtful_lf_ = false;
};

}  // namespace levity::hl7
