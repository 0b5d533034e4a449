#include "adapters/mllp/framer.hpp"

#include <algorithm>
#include <utility>

namespace levity::mllp {
namespace {

constexpr std::string_view kPadding("\0\r\n\t \x1C", 6);
constexpr std::size_t kKeptOfOversize = 64 * kKiB;
constexpr std::size_t kLongestUnframed = kMiB;
/// How much padding may follow a lone end byte.
constexpr std::size_t kLongestTail = 16;

bool is_padding(std::string_view bytes) { return bytes.find_first_not_of(kPadding) == std::string_view::npos; }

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
  // An end that starts like a segment's end says nothing until it is whole.
  framing.lenient = framing.lenient && framing.end[0] != '\r' && framing.end[0] != '\n';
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
  while (begin_ < buffer_.size() && buffer_[begin_] != start[0] &&
         kPadding.find(buffer_[begin_]) != std::string_view::npos) {
    ++begin_;
    ++padding_;
  }
  const std::size_t found = buffer_.find(start, std::max(scan_, begin_));
  if (found == std::string::npos) {
    scan_ = std::max(begin_, buffer_.size() - std::min(buffer_.size(), start.size() - 1));
    if (scan_ - begin_ >= kLongestUnframed) {
      emit_unframed(scan_, frames);
    }
    return false;
  }
  emit_unframed(found, frames);
  begin_ = scan_ = found + start.size();
  in_frame_ = true;
  ++frames_begun_;
  return true;
}

bool Framer::find_end(std::vector<Frame>& frames) {
  const std::string& end = framing_.end;
  may_have_ended_ = false;
  for (; (scan_ = buffer_.find(end[0], scan_)) != std::string::npos; ++scan_) {
    const std::string_view rest = std::string_view(buffer_).substr(scan_);
    if (rest.starts_with(end)) {
      emit_frame(Frame::Kind::kWhole, scan_, scan_ + end.size(), frames);
      return true;
    }
    const std::size_t tail =
        std::min(rest.substr(0, kLongestTail).find_first_not_of(kPadding.substr(0, 3), 1), rest.size());
    const bool short_tail = framing_.lenient && tail < kLongestTail;
    if (short_tail && rest.substr(tail).starts_with(framing_.start)) {
      emit_frame(Frame::Kind::kWhole, scan_, scan_ + 1, frames);
      return true;
    }
    if (end.starts_with(rest) || (short_tail && framing_.start.starts_with(rest.substr(tail)))) {
      may_have_ended_ = framing_.lenient;
      return false;
    }
    strays_ += end[0] == '\r' || end[0] == '\n' ? 0 : 1;
  }
  scan_ = buffer_.size();
  return false;
}

void Framer::emit_unframed(std::size_t end, std::vector<Frame>& frames) {
  if (const std::string_view bytes = std::string_view(buffer_).substr(begin_, end - begin_); !is_padding(bytes)) {
    frames.push_back({Frame::Kind::kUnframed, std::string(bytes), bytes.size()});
  }
  begin_ = scan_ = end;
}

void Framer::emit_frame(Frame::Kind kind, std::size_t end, std::size_t next, std::vector<Frame>& frames) {
  // A sender that gave up on a frame and began another has left the start bytes and a header in the middle.
  const std::string restart = framing_.start + "MSH";
  const std::string_view upto_end = std::string_view(buffer_).substr(0, end);
  for (std::size_t at = 0; dropped_ == 0 && (at = upto_end.find(restart, begin_)) != std::string_view::npos;
       begin_ = at + framing_.start.size()) {
    if (const std::string_view abandoned = upto_end.substr(begin_, at - begin_); !is_padding(abandoned)) {
      frames.push_back({Frame::Kind::kFragment, std::string(abandoned), abandoned.size()});
    }
  }
  Frame frame{kind, std::exchange(head_, {}), std::exchange(dropped_, 0) + end - begin_};
  if (frame.size > framing_.max_size) {
    frame.kind = kind == Frame::Kind::kWhole ? Frame::Kind::kOversize : kind;
    frame.bytes = frame.bytes.empty() ? upto_end.substr(begin_, kKeptOfOversize) : frame.bytes;
  } else if (begin_ == 0 && frame.size > kKeptOfOversize) {
    frame.bytes = std::exchange(buffer_, buffer_.substr(next));  // A large frame is not copied.
    frame.bytes.resize(end);
    next = 0;
  } else {
    frame.bytes = upto_end.substr(begin_);
  }
  if (frame.size > framing_.max_size || !is_padding(frame.bytes)) {
    frames.push_back(std::move(frame));
  }
  begin_ = scan_ = next;
  in_frame_ = may_have_ended_ = false;
}

void Framer::compact() {
  if (in_frame_ && dropped_ + scan_ - begin_ > framing_.max_size) {
    if (dropped_ == 0) {
      head_ = buffer_.substr(begin_, std::min(kKeptOfOversize, scan_ - begin_));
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
