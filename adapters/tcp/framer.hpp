#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "adapters/mllp/framer.hpp"
#include "adapters/tcp/framing.hpp"

namespace levity::tcp {

using mllp::Frame;

/// Finds frames in a stream, however that is cut into reads, and in time proportional to its length. Unlike MLLP's, it
/// knows nothing of what is in them: it trims nothing, and gives empty frames too.
class Framer {
 public:
  explicit Framer(Framing framing) : framing_(std::move(framing)) {}

  std::vector<Frame> feed(std::string_view bytes);
  /// The stream is over. Gives all that is held, which is whole only if a close ends it and that was `in_order`.
  std::vector<Frame> finish(bool in_order);

  /// Whether any byte has come that is not in a frame given yet.
  bool in_frame() const { return opened_ || size_ > 0 || !undecided_.empty(); }
  /// What should have been a length was none, so no frame can be found any more.
  bool lost() const { return lost_; }
  std::size_t pending() const { return kept_.size() + undecided_.size(); }

 private:
  /// Each takes from the front of `bytes`, and returns false when it needs more.
  bool find_start(std::string_view& bytes, std::vector<Frame>& frames);
  bool find_end(std::string_view& bytes, std::vector<Frame>& frames);
  bool find_length(std::string_view& bytes);
  bool count_down(std::string_view& bytes, std::vector<Frame>& frames);
  bool step(std::string_view& bytes, std::vector<Frame>& frames);

  /// Keeps what comes before `mark`, or all that cannot be part of it. Returns whether it is there, and passed.
  bool keep_until(std::string_view mark, std::string_view& bytes);
  void keep(std::string_view& bytes, std::size_t count);
  Frame take(Frame::Kind kind);

  Framing framing_;
  /// Less than a delimiter or a length.
  std::string undecided_;
  /// Of the frame or the gap in hand.
  std::string kept_;
  std::uint64_t size_ = 0;
  std::uint64_t expected_ = 0;
  /// Its start bytes or its length have come.
  bool opened_ = false;
  bool lost_ = false;
};

}  // namespace levity::tcp
