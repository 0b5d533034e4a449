#include "adapters/tcp/framer.hpp"

#include <algorithm>

namespace levity::tcp {
namespace {

/// What senders put between frames that have start bytes.
constexpr std::string_view kPadding("\0\r\n\t ", 5);

}  // namespace

std::vector<Frame> Framer::feed(std::string_view bytes) {
  std::string joined = std::exchange(undecided_, {});
  if (!joined.empty()) {
    bytes = joined.append(bytes);
  }
  std::vector<Frame> frames;
  while (step(bytes, frames)) {
  }
  undecided_ = bytes;
  return frames;
}

bool Framer::step(std::string_view& bytes, std::vector<Frame>& frames) {
  if (lost_ || framing_.kind == Framing::Kind::kClose) {
    keep(bytes, bytes.size());
    return false;
  }
  if (framing_.kind == Framing::Kind::kDelimiter) {
    return opened_ || framing_.start.empty() ? find_end(bytes, frames) : find_start(bytes, frames);
  }
  return opened_ ? count_down(bytes, frames) : find_length(bytes);
}

bool Framer::find_start(std::string_view& bytes, std::vector<Frame>& frames) {
  const std::string_view start = framing_.start;
  while (size_ == 0 && !bytes.empty() && kPadding.find(bytes.front()) != std::string_view::npos &&
         !start.starts_with(bytes.substr(0, start.size()))) {
    bytes.remove_prefix(1);
  }
  opened_ = keep_until(start, bytes);
  if (opened_ && size_ > 0) {
    frames.push_back(take(Frame::Kind::kUnframed));
    opened_ = true;
  }
  return opened_;
}

bool Framer::find_end(std::string_view& bytes, std::vector<Frame>& frames) {
  const bool ended = keep_until(framing_.end, bytes);
  if (ended) {
    frames.push_back(take(Frame::Kind::kWhole));
  }
  return ended;
}

bool Framer::find_length(std::string_view& bytes) {
  if (bytes.size() < std::max<std::size_t>(framing_.width, 1)) {
    return false;
  }
  const auto length = framing_.kind == Framing::Kind::kFixed ? std::optional<std::uint64_t>(framing_.max_size)
                                                             : framing_.read_length(bytes.substr(0, framing_.width));
  lost_ = !length;
  if (length) {
    bytes.remove_prefix(framing_.width);
    expected_ = *length;
    opened_ = true;
  }
  return true;
}

bool Framer::count_down(std::string_view& bytes, std::vector<Frame>& frames) {
  keep(bytes, std::min<std::uint64_t>(bytes.size(), expected_ - size_));
  const bool ended = size_ == expected_;
  if (ended) {
    frames.push_back(take(Frame::Kind::kWhole));
  }
  return ended;
}

bool Framer::keep_until(std::string_view mark, std::string_view& bytes) {
  if (const std::size_t found = bytes.find(mark); found != std::string_view::npos) {
    keep(bytes, found);
    bytes.remove_prefix(mark.size());
    return true;
  }
  std::size_t begun = std::min(bytes.size(), mark.size() - 1);
  while (!bytes.ends_with(mark.substr(0, begun))) {
    --begun;
  }
  keep(bytes, bytes.size() - begun);
  return false;
}

void Framer::keep(std::string_view& bytes, std::size_t count) {
  constexpr std::size_t kKept = mllp::Framer::kKeptOfOversize;
  size_ += count;
  if (std::max(size_, expected_) <= framing_.max_size) {
    kept_ += bytes.substr(0, count);
  } else if (kept_.size() > kKept) {
    kept_.resize(kKept);
    kept_.shrink_to_fit();
  } else {
    kept_ += bytes.substr(0, std::min(count, kKept - kept_.size()));
  }
  bytes.remove_prefix(count);
}

Frame Framer::take(Frame::Kind kind) {
  const bool oversize = kind == Frame::Kind::kWhole && size_ > framing_.max_size;
  opened_ = false;
  expected_ = 0;
  return {oversize ? Frame::Kind::kOversize : kind, std::exchange(kept_, {}), std::exchange(size_, 0)};
}

std::vector<Frame> Framer::finish(bool in_order) {
  const std::string last = std::exchange(undecided_, {});
  std::string_view rest = last;
  keep(rest, rest.size());
  std::vector<Frame> frames;
  if (size_ == 0 && expected_ == 0) {
    opened_ = false;
  } else if (lost_ || (!opened_ && !framing_.start.empty())) {
    frames.push_back(take(Frame::Kind::kUnframed));
  } else {
    frames.push_back(
        take(framing_.kind == Framing::Kind::kClose && in_order ? Frame::Kind::kWhole : Frame::Kind::kFragment));
  }
  return frames;
}

}  // namespace levity::tcp
