#include "parsers/hl7/segments.hpp"

#include <utility>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity::hl7 {

Segments::Segments(Bytes content) : content_(std::move(content)) {
  const std::string_view text = skip_lead(*content_);
  if (!text.starts_with("MSH")) {
    throw Fault("not HL7: it does not start with MSH", "it starts with " + quote(text));
  }
  std::string_view header = text.substr(0, text.find('\r'));
  header = header.substr(0, header.find('\n'));
  delimiters_ = Delimiters::declared_by(header);
  lines_.push_back({header, kMsh});
}

std::vector<Segments::Line>& Segments::build_index() {
  constexpr std::size_t kUsual = 24;
  lines_.reserve(kUsual);
  Lines lines(skip_lead(*content_));
  lines.next();
  while (const auto line = lines.next()) {
    check_room();
    lines_.back().next = last_ + 1;
    lines_.emplace_back(*line, segment_name(*line, delimiters_.field), last_++);
  }
  indexed_ = true;
  has_lf_ends_ = lines.saw_lf_end();
  saw_doubtful_lf_ = lines.saw_doubtful_lf();
  return lines_;
}

void Segments::check_room() const {
  if (lines_.size() >= kMost) {
    throw Fault("the message has more than 1000000 segments");
  }
}

SegmentId Segments::link_after(SegmentId id, Line line) {
  check_room();
  const auto added = static_cast<SegmentId>(lines_.size());
  line.previous = id;
  line.next = std::exchange(lines_[id].next, added);
  (line.next == kNoSegment ? last_ : lines_[line.next].previous) = added;
  lines_.push_back(std::move(line));
  return added;
}

bool Segments::plain(SegmentId id) {
  std::optional<bool>& known = lines_[id].plain;
  if (!known) {
    known = is_ascii(text(id)) && text(id).find('\x1B') == std::string_view::npos;
  }
  return *known;
}

void Segments::replace(SegmentId id, std::size_t offset, std::size_t length, std::string_view with) {
  if (text(id).substr(offset, length) == with) {
    return;
  }
  Line& line = lines_[id];
  if (!std::exchange(line.is_edited, true)) {
    line.edited.reserve(line.original.size() + with.size());
    line.edited = line.original;
  }
  line.edited.replace(offset, length, with);
  if (!is_ascii(with) || with.find('\x1B') != std::string_view::npos) {
    line.plain = false;
  }
  changed_ = true;
}

SegmentId Segments::insert_after(SegmentId id, std::string text) {
  index();
  changed_ = true;
  const Name name = segment_name(text, delimiters_.field);
  return link_after(id, {.original = {}, .name = name, .is_edited = true, .edited = std::move(text)});
}

void Segments::remove(SegmentId id) {
  Line& line = index()[id];
  if (!std::exchange(line.removed, true)) {
    lines_[line.previous].next = line.next;
    (line.next == kNoSegment ? last_ : lines_[line.next].previous) = line.previous;
    changed_ = true;
  }
}

Segments Segments::subset(std::span<const SegmentId> others) {
  Segments part;
  part.content_ = content_;
  part.delimiters_ = delimiters_;
  part.indexed_ = part.changed_ = true;
  part.lines_.reserve(others.size() + 1);
  part.lines_.push_back(index()[kHeader]);
  part.lines_[kHeader].next = kNoSegment;
  for (const SegmentId id : others) {
    part.link_after(part.last_, lines_[id]);
  }
  return part;
}

Bytes Segments::bytes() {
  const bool starts_clean = content_->starts_with("MSH");
  if (!changed_ && starts_clean && (content_->find('\n') == std::string::npos || (index(), !has_lf_ends_))) {
    return content_;
  }
  std::size_t size = 0;
  for (SegmentId id = kHeader; id != kNoSegment; id = next(id)) {
    size += text(id).size() + 1;
  }
  std::string out(size, '\r');
  std::size_t offset = 0;
  for (SegmentId id = kHeader; id != kNoSegment; id = lines_[id].next) {
    offset += text(id).copy(&out[offset], size) + 1;
  }
  if (const std::string_view final = lines_[last_].original;
      !final.empty() && final.end() == std::string_view(*content_).end()) {
    out.pop_back();
  }
  return share(std::move(out));
}

std::size_t Segments::footprint() const {
  std::size_t size = lines_.capacity() * sizeof(Line);
  for (const Line& line : lines_) {
    size += line.edited.size();
  }
  return size;
}

}  // namespace levity::hl7
