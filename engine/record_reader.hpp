#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "engine/format.hpp"

namespace levity {

/// Cuts a stream of bytes into messages, and holds little more than the one in hand. Its functions throw Fault if the
/// stream cannot be read on.
class RecordReader {
 public:
  static constexpr std::size_t kLargestMessage = 512 * kMiB;

  RecordReader(const Format& format, const CharsetRules& charsets) : splitter_(format.splitter(charsets)) {}

  /// The end of the stream must be told, with its last bytes or with none.
  void feed(std::string_view bytes, bool last, RecordVisitor visit);

  const std::vector<std::string>& warnings() const { return splitter_->warnings; }
  bool listed() const { return splitter_->listed; }

 private:
  std::unique_ptr<Splitter> splitter_;
  MarkReader marks_;
  std::string pending_;
  /// A long message is not scanned again for each piece, but only when this much is pending.
  std::size_t wanted_ = 0;
};

}  // namespace levity
