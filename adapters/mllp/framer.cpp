#include "adapters/mllp/framer.hpp"

#include <algorithm>
#include <utility>

#include "parsers/hl7/lines.hpp"

namespace levity::mllp {
namespace {

constexpr auto kNowhere = std::string_view::npos;
constexpr std::string_view kPadding("\0\r\n\t \x1C", 6);
/// What may stand between a lone end byte and the next frame, and how much of it.
constexpr std::string_view kTail("\0\r\n", 3);
constexpr std::size_t kLongestTail = 16;
/// How far after start bytes a header is sought.
constexpr std::size_t kLookAhead = 32;

/// What a byte inside a frame turns out to be.
enum class Mark : std::uint8_t {
  kContent,
  kEnd,
  /// The first end byte, with the next frame after it.
  kLoneEnd,
  /// The sender has given up on this frame and begun another.
  kRestart,
  /// More bytes are needed to tell.
  kPerhapsEnd,
  kPerhapsRestart,
};

bool is_padding(std::string_view bytes) { return bytes.find_first_not_of(kPadding) == kNowhere; }

/// Whether messages commonly hold this byte, so that it says nothing about frames by itself.
bool is_ordinary(char c) { return static_cast<unsigned char>(c) >= ' ' || c == '\t' || kTail.find(c) != kNowhere; }

bool starts_with_header(std::string_view text) {
  const hl7::Name name = hl7::boundary_name(hl7::skip_lead(text));
  return name == hl7::kMsh || name == hl7::name_of("FHS") || name == hl7::name_of("BHS");
}

Mark as_end(std::string_view rest, const Framing& framing) {
  if (rest.starts_with(framing.end)) {
    return Mark::kEnd;
  }
  const std::size_t tail = std::min(rest.substr(0, kLongestTail).find_first_not_of(kTail, 1), rest.size());
  if (framing.lenient && rest[0] == framing.end[0] && tail < kLongestTail) {
    if (rest.substr(tail).starts_with(framing.start)) {
      return Mark::kLoneEnd;
    }
    if (framing.start.starts_with(rest.substr(tail))) {
      return Mark::kPerhapsEnd;
    }
  }
  return framing.end.starts_with(rest) ? Mark::kPerhapsEnd : Mark::kContent;
}

/// Text holds 0B too, as a word processor's line break. So it begins a frame only before a header or the end bytes.
Mark as_restart(std::string_view rest, const Framing& framing) {
  if (!rest.starts_with(framing.start)) {
    return framing.start.starts_with(rest) ? Mark::kPerhapsRestart : Mark::kContent;
  }
  const std::string_view ahead = rest.substr(framing.start.size(), kLookAhead);
  const std::size_t end = framing.lenient ? ahead.find(framing.end[0]) : ahead.find(framing.end);
  if (end == 0 || starts_with_header(ahead.substr(0, end))) {
    return Mark::kRestart;
  }
  return end == kNowhere && ahead.size() < kLookAhead ? Mark::kPerhapsRestart : Mark::kContent;
}

Mark mark_of(std::string_view rest, const Framing& framing) {
  const Mark mark = as_end(rest, framing);
  return mark == Mark::kContent ? as_restart(rest, framing) : mark;
}

}  // namespace

std::vector<OptionSpec> Framing::specs() {
  using enum OptionType;
  return {
      {"frame_start", kHex, "The bytes before each message.", "0B"},
      {"frame_end", kHex, "The bytes after each message.", "1C 0D"},
      {"lenient", kBoolean,
       "Take the first end byte alone as the end, if a close, a new frame or 1s of silence follows.", "true"},
      {"max_size", kSize, "The largest frame that is taken in, up to 512MiB.", "128MiB"},
  };
}

Framing Framing::from(const Options& options) {
  Framing framing{options.get<std::string>("frame_start"), options.get<std::string>("frame_end"),
                  options.get<bool>("lenient"), options.get<std::size_t>("max_size")};
  if (framing.max_size == 0 || framing.max_size > 512 * kMiB) {
    throw OptionFault("max_size", "it must be from 1B to 512MiB");
  }
  if (framing.end == "\r") {
    throw OptionFault("frame_end", "0D alone ends every segment, so it cannot end the frame");
  }
  framing.lenient = framing.lenient && !is_ordinary(framing.end[0]);
  return framing;
}

std::vector<Frame> Framer::feed(std::string_view bytes) {
  std::vector<Frame> frames;
  buffer_ += bytes;
  while (in_frame_ ? find_end(frames) : find_start(frames)) {
  }
  compact();
  return frames;
}

bool Framer::find_start(std::vector<Frame>& frames) {
  const std::string& start = framing_.start;
  while (begin_ < buffer_.size() && buffer_[begin_] != start[0] && kPadding.find(buffer_[begin_]) != kNowhere) {
    ++begin_;
    ++padding_;
  }
  const std::size_t found = buffer_.find(start, std::max(scan_, begin_));
  const std::size_t undecided = std::min(buffer_.size() - begin_, start.size() - 1);
  scan_ = std::min(found, buffer_.size() - undecided);
  if (scan_ - begin_ > kLongestUnframed) {
    emit_unframed(begin_ + kLongestUnframed, frames);
    return true;
  }
  if (found == kNowhere) {
    return false;
  }
  emit_unframed(found, frames);
  begin_ = scan_ = found + start.size();
  in_frame_ = true;
  ++frames_begun_;
  return true;
}

bool Framer::find_end(std::vector<Frame>& frames) {
  const std::string_view buffer = buffer_;
  const char first = framing_.end[0];
  may_have_ended_ = false;
  for (std::size_t next_end = 0;; ++scan_) {
    next_end = std::min(buffer.find(first, std::max(scan_, next_end)), buffer.size());
    scan_ = std::min(buffer.substr(0, next_end).find(framing_.start[0], scan_), next_end);
    if (scan_ == buffer.size()) {
      return false;
    }
    switch (mark_of(buffer.substr(scan_), framing_)) {
      case Mark::kContent:
        strays_ += buffer[scan_] == first && !is_ordinary(first) ? 1 : 0;
        break;
      case Mark::kEnd:
        emit_frame(Frame::Kind::kWhole, scan_, scan_ + framing_.end.size(), frames);
        return true;
      case Mark::kLoneEnd:
        emit_frame(Frame::Kind::kWhole, scan_, scan_ + 1, frames);
        return true;
      case Mark::kRestart:
        emit_frame(Frame::Kind::kFragment, scan_, scan_, frames);
        return true;
      case Mark::kPerhapsEnd:
        may_have_ended_ = framing_.lenient;
        return false;
      case Mark::kPerhapsRestart:
        return false;
    }
  }
}

void Framer::emit_unframed(std::size_t end, std::vector<Frame>& frames) {
  if (const std::string_view bytes = std::string_view(buffer_).substr(begin_, end - begin_); !is_padding(bytes)) {
    frames.push_back({Frame::Kind::kUnframed, std::string(bytes), bytes.size()});
  }
  begin_ = scan_ = end;
}

void Framer::emit_frame(Frame::Kind kind, std::size_t end, std::size_t next, std::vector<Frame>& frames) {
  Frame frame{kind, std::exchange(head_, {}), std::exchange(dropped_, 0) + end - begin_};
  if (frame.size > framing_.max_size) {
    frame.kind = kind == Frame::Kind::kWhole ? Frame::Kind::kOversize : kind;
    if (frame.bytes.empty()) {
      frame.bytes = buffer_.substr(begin_, std::min(frame.size, kKeptOfOversize));
    }
  } else if (begin_ == 0 && frame.size > kKeptOfOversize) {
    frame.bytes = std::exchange(buffer_, buffer_.substr(next));  // A large frame is not copied.
    frame.bytes.resize(end);
    next = 0;
  } else {
    frame.bytes = buffer_.substr(begin_, frame.size);
  }
  if (frame.size > framing_.max_size || !is_padding(frame.bytes)) {
    frames.push_back(std::move(frame));
  }
  begin_ = scan_ = next;
  in_frame_ = may_have_ended_ = false;
}

void Framer::compact() {
  if (in_frame_ && dropped_ + scan_ - begin_ > std::max(framing_.max_size, kKeptOfOversize)) {
    if (dropped_ == 0) {
      head_ = buffer_.substr(begin_, kKeptOfOversize);
    }
    dropped_ += scan_ - std::exchange(begin_, scan_);
  }
  buffer_.erase(0, begin_);
  scan_ -= std::exchange(begin_, 0);
  if (buffer_.capacity() > 4 * kKeptOfOversize && buffer_.size() < kKeptOfOversize) {
    buffer_.shrink_to_fit();
  }
}

bool Framer::unsettled() const { return in_frame_ ? may_have_ended_ : !buffer_.empty(); }

std::vector<Frame> Framer::settle() { return unsettled() ? finish() : std::vector<Frame>(); }

std::vector<Frame> Framer::finish() {
  std::vector<Frame> frames;
  if (!in_frame_) {
    emit_unframed(buffer_.size(), frames);
  } else if (may_have_ended_) {
    emit_frame(Frame::Kind::kWhole, scan_, buffer_.size(), frames);
  } else {
    emit_frame(Frame::Kind::kFragment, buffer_.size(), buffer_.size(), frames);
  }
  compact();
  return frames;
}

}  // namespace levity::mllp
