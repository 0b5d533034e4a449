#include "engine/record_reader.hpp"

#include "engine/fault.hpp"

namespace levity {

void RecordReader::feed(std::string_view bytes, bool last, RecordVisitor visit) {
  if (splitter_->mark == Splitter::Mark::kLeave) {
    pending_ += bytes;
  } else {
    marks_.feed(bytes, last, pending_);
  }
  if (!last && pending_.size() < wanted_) {
    return;
  }
  const auto with_mark = [&](Record record) {
    const std::string content = std::string(kByteOrderMark) + std::string(record.content);
    record.content = content;
    visit(std::move(record));
  };
  const bool repeats = marks_.marked() && splitter_->mark == Splitter::Mark::kApplyAndRepeat;
  pending_.erase(0, splitter_->take(pending_, last, repeats ? RecordVisitor(with_mark) : visit));
  if (pending_.size() > kLargestMessage) {
    throw Fault("a message is larger than 512 MiB");
  }
  wanted_ = pending_.size() < 64 * kKiB ? 0 : std::min(2 * pending_.size(), kLargestMessage + 1);
}

}  // namespace levity
