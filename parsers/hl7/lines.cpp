#include "parsers/hl7/lines.hpp"

#include <algorithm>
#include <string>

#include "engine/support/charset.hpp"
#include "engine/support/text.hpp"

namespace levity::hl7 {
namespace {

bool is_filler(char c) { return static_cast<unsigned char>(c) <= ' '; }
bool is_header(Name name) { return name == kMsh || name == name_of("FHS") || name == name_of("BHS"); }
bool is_trailer(Name name) { return name == name_of("BTS") || name == name_of("FTS"); }

/// Whether a header's name is followed by a separator, one to five marks, and that separator again. This tells a
/// header from a line of a report, such as `MSH(+)` or `BHS++`.
bool declares_delimiters(std::string_view text) {
  constexpr std::size_t kLongest = 7;
  const std::string_view marks = text.substr(3, kLongest);
  const std::size_t end = marks.empty() ? std::string_view::npos : marks.find(marks[0], 1);
  return end != std::string_view::npos && end > 1 && std::ranges::all_of(marks.substr(0, end), can_delimit);
}

}  // namespace

std::string spell(Name name) {
  return {static_cast<char>(name >> 16U), static_cast<char>(name >> 8U), static_cast<char>(name)};
}

Name segment_name(std::string_view line, Delimiter field) {
  while (line.starts_with(' ') || line.starts_with('\t')) {
    line.remove_prefix(1);
  }
  if (line.size() < 3 || (line.size() > 3 && line[3] != field)) {
    return kNoName;
  }
  Name name = 0;
  for (const char c : line.substr(0, 3)) {
    if (!is_letter(c) && !is_digit(c)) {
      return kNoName;
    }
    name = name << 8U | static_cast<Name>(is_letter(c) ? c & ~0x20 : c);
  }
  return name;
}

std::string_view skip_lead(std::string_view text) {
  while (!text.empty() && (is_filler(text[0]) || text.starts_with(kByteOrderMark))) {
    text.remove_prefix(is_filler(text[0]) ? 1 : kByteOrderMark.size());
  }
  return text;
}

Name boundary_name(std::string_view text, Delimiter field) {
  if (text.size() < 3) {
    return kNoName;
  }
  const Name name = name_of(text);
  const char next = text.size() > 3 ? text[3] : '\r';
  if (is_header(name)) {
    return (next == '|' && text.size() > 4) || declares_delimiters(text) ? name : kNoName;
  }
  return is_trailer(name) && (next == '|' || next == field || next == '\r' || next == '\n') ? name : kNoName;
}

std::size_t Lines::last_message(std::string_view text) {
  for (std::size_t at = text.rfind("MSH"); at != std::string_view::npos && at > 0; at = text.rfind("MSH", at - 1)) {
    const std::size_t start = at - (text[at - 1] == '\v' ? 1 : 0);
    if (start > 0 && (text[start - 1] == '\r' || text[start - 1] == '\n') && declares_delimiters(text.substr(at))) {
      return start;
    }
  }
  return 0;
}

/// A line of a report may start with the same letters as a header or a trailer, so the name alone is not enough.
bool Lines::ends_message(std::string_view after) const {
  const Name name = boundary_name(after, field_);
  return after.empty() || (is_header(name) && declares_delimiters(after)) || (is_trailer(name) && in_envelope_);
}

bool Lines::lf_ends_line(std::string_view after) {
  if (ending_ == Ending::kLf || ends_message(after)) {
    return true;
  }
  const bool segment_follows = after.size() > 3 && is_upper(after[0]) && segment_name(after, field_) != kNoName;
  saw_doubtful_lf_ = saw_doubtful_lf_ || (segment_follows && ending_ == Ending::kCr);
  return segment_follows && ending_ == Ending::kCrLf;
}

std::size_t Lines::end_of_line(bool boundary) {
  if (next_cr_ < position_) {
    next_cr_ = text_.find('\r', position_);
  }
  if (next_lf_ < position_) {
    next_lf_ = text_.find('\n', position_);
  }
  while (next_lf_ < next_cr_) {
    const std::string_view after = skip_lead(text_.substr(next_lf_));
    if (boundary || lf_ends_line(after)) {
      return next_lf_;
    }
    next_lf_ = text_.find('\n', text_.size() - after.size());
  }
  return std::min(next_cr_, text_.size());
}

void Lines::take_header(std::string_view header) {
  field_ = static_cast<unsigned char>(header[3]);
  in_envelope_ = in_envelope_ || boundary_ != kMsh;
  const std::string_view end = text_.substr(position_);
  if (end.starts_with('\r')) {
    ending_ = end.starts_with("\r\n") ? Ending::kCrLf : Ending::kCr;
  } else {
    ending_ = Ending::kLf;
  }
}

std::optional<std::string_view> Lines::next() {
  while (position_ < text_.size()) {
    if (const char first = text_[position_]; first == '\r' || first == '\n') {
      saw_lf_end_ = saw_lf_end_ || first == '\n';
      ++position_;
      continue;
    }
    // The lead is sought within the line only, or a run of blank lines would be crossed once for each of them.
    const std::string_view rest = text_.substr(position_);
    const std::string_view start = is_letter(rest[0]) ? rest : skip_lead(rest.substr(0, rest.find_first_of("\r\n")));
    boundary_ = boundary_name(start, field_);
    const std::size_t end = end_of_line(boundary_ != kNoName || start.empty());
    const std::string_view line = text_.substr(position_, end - position_);
    position_ = end;
    if (is_header(boundary_)) {
      take_header(start);
    }
    if (!start.empty()) {
      return line;
    }
  }
  return std::nullopt;
}

}  // namespace levity::hl7
