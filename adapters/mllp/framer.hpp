#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/options.hpp"

namespace levity::mllp {

struct Framing {
  std::string start = "\x0B";
  std::string end = "\x1C\r";
  /// The first of the end bytes is enough, when a close, a new frame or silence follows it.
  bool lenient = true;
  std::size_t max_size = 128 * kMiB;

  static std::vector<OptionSpec> specs();
  static Framing from(const Options& options);
};

struct Frame {
  enum class Kind : std::uint8_t {
    kWhole,
    /// Whole, but past the size limit. Only its beginning is kept.
    kOversize,
    /// It began and did not end.
    kFragment,
    /// Bytes outside any frame.
    kUnframed,
  };

  Kind kind = Kind::kWhole;
  std::string bytes;
  /// Before any were dropped.
  std::size_t size = 0;
};

/// Finds frames in a stream, however that is cut into reads, and in time proportional to its length.
/// Padding between frames and empty frames give nothing.
class Framer {
 public:
  /// The silence that `settle` is meant to follow.
  static constexpr Duration kSilence{1000};
  static constexpr std::size_t kKeptOfOversize = 64 * kKiB;
  /// A longer run of bytes outside any frame is given in pieces.
  static constexpr std::size_t kLongestUnframed = kMiB;

  explicit Framer(Framing framing) : framing_(std::move(framing)) {}

  std::vector<Frame> feed(std::string_view bytes);

  /// Whether silence would decide something: a frame that lacks only its last byte, or bytes outside a frame.
  bool unsettled() const;
  std::vector<Frame> settle();
  /// The stream is over. Gives all that is held.
  std::vector<Frame> finish();

  bool in_frame() const { return in_frame_; }
  std::size_t pending() const { return buffer_.size() + head_.size(); }
  std::uint64_t frames_begun() const { return frames_begun_; }
  /// Padding bytes skipped between frames, and end bytes that were taken as content.
  std::uint64_t padding() const { return padding_; }
  std::uint64_t strays() const { return strays_; }

 private:
  /// Each returns false when it needs more bytes.
  bool find_start(std::vector<Frame>& frames);
  bool find_end(std::vector<Frame>& frames);

  void emit_unframed(std::size_t end, std::vector<Frame>& frames);
  void emit_frame(Frame::Kind kind, std::size_t end, std::size_t next, std::vector<Frame>& frames);
  void compact();

  Framing framing_;
  std::string buffer_;
  /// Where the current frame or gap begins, and where searching goes on.
  std::size_t begin_ = 0;
  std::size_t scan_ = 0;
  bool in_frame_ = false;
  /// The frame would end at `scan_` if nothing more came.
  bool may_have_ended_ = false;
  /// Of an oversize frame: its beginning, and how much has been dropped from the buffer.
  std::string head_;
  std::size_t dropped_ = 0;
  std::uint64_t frames_begun_ = 0;
  std::uint64_t padding_ = 0;
  std::uint64_t strays_ = 0;
};

}  // namespace levity::mllp
