#include "parsers/hl7/batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"
#include "parsers/hl7/lines.hpp"

namespace levity::hl7 {
namespace {

constexpr std::string_view kCutShort = "the batch ends inside this message, with no segment end and no BTS";
constexpr std::size_t kMostWarnings = 20;
constexpr std::size_t kLongestEnvelope = 4 * kKiB;

/// Piece 1 is the first after the name.
std::string_view piece_of(std::string_view segment, int wanted) {
  std::string_view found;
  int index = 0;
  if (segment.size() > 3) {
    for_each_piece(segment, segment[3], [&](std::string_view piece) { found = index++ == wanted ? piece : found; });
  }
  return trim(found);
}

class BatchSplitter final : public Splitter {
 public:
  std::size_t take(std::string_view pending, bool last, RecordVisitor visit) override {
    content_ = pending.substr(0, last ? pending.size() : Lines::last_message(pending));
    counted_ = content_.begin();
    Lines lines(content_, in_envelope_);
    while (const auto line = lines.next()) {
      const std::string_view segment = skip_lead(*line);
      if (lines.boundary() != kNoName) {
        finish_message(visit);
        take_boundary(lines.boundary(), segment);
      } else if (!message_.empty()) {
        message_ = {message_.begin(), segment.end()};
      } else {
        take_stray(segment);
      }
    }
    finish_message(visit);
    in_envelope_ = lines.in_envelope();
    if (!last) {
      line_at(content_.end());
      return content_.size();
    }
    if (!saw_header_) {
      throw Fault("not HL7: there is no MSH segment", "it starts with " + quote(content_));
    }
    check_batch_closed();
    return content_.size();
  }

 private:
  void warn(std::string warning) {
    if (warnings.size() < kMostWarnings) {
      warnings.push_back(std::move(warning));
    }
  }

  void check_batch_closed() {
    if (!batch_header_.empty()) {
      warn("the batch has BHS but no BTS, so it may be cut short");
    }
  }

  std::size_t line_at(const char* place) {
    for (; counted_ != place; ++counted_) {
      line_ += *counted_ == '\n' || (*counted_ == '\r' && counted_[1] != '\n') ? 1 : 0;
    }
    return line_;
  }

  void take_stray(std::string_view text) {
    if (text.size() > 3 && segment_name(text, '|') != kNoName) {
      throw Fault(fmt::format("line {}: a segment has no MSH before it", line_at(text.begin())), quote(text));
    }
    warn(fmt::format("line {} is not part of any message", line_at(text.begin())));
  }

  void take_boundary(Name name, std::string_view segment) {
    saw_header_ = true;
    if (name == kMsh) {
      message_ = segment;
      ++messages_;
    } else if (name == name_of("FHS")) {
      file_header_ = segment.substr(0, kLongestEnvelope);
      batches_ = 0;
    } else if (name == name_of("BHS")) {
      check_batch_closed();
      batch_header_ = segment.substr(0, kLongestEnvelope);
      messages_ = 0;
      ++batches_;
    } else if (name == name_of("BTS")) {
      check_count(segment, std::exchange(messages_, 0), "messages");
      batches_ += std::exchange(batch_header_, {}).empty() ? 1 : 0;
    } else {
      check_count(segment, std::max<std::int64_t>(batches_, messages_ > 0 ? 1 : 0), "batches");
      file_header_.clear();
    }
  }

  void check_count(std::string_view trailer, std::int64_t found, std::string_view things) {
    if (const auto stated = parse_integer(piece_of(trailer, 1)); stated && *stated != found) {
      warn(fmt::format("line {}: {}-1 counts {} {}, but there are {}", line_at(trailer.begin()), trailer.substr(0, 3),
                       *stated, things, found));
    }
  }

  void finish_message(RecordVisitor visit) {
    if (message_.empty()) {
      return;
    }
    const std::string_view after(message_.end(), content_.end());
    std::size_t length = message_.size();
    if (message_.ends_with('\x1C')) {
      --length;
    } else if (!after.empty()) {
      length += after.starts_with("\r\n") ? 2 : 1;
    }
    const bool cut = !batch_header_.empty() && after.empty() && !message_.ends_with('\x1C');
    visit({{message_.begin(), length}, line_at(message_.begin()), envelope(), cut ? kCutShort : ""});
    message_ = {};
  }

  TextPairs envelope() const {
    if (file_header_.empty() && batch_header_.empty()) {
      return {};
    }
    const std::string_view file = file_header_;
    const std::string_view batch = batch_header_;
    constexpr int kControlId = 10;
    const std::string_view id = piece_of(piece_of(batch, kControlId).empty() ? file : batch, kControlId);
    return {{"batch", is_ascii(id) ? std::string(id) : to_hex(id)},
            {"batch_header", fmt::format("{}{}{}", file, file.empty() || batch.empty() ? "" : "\r", batch)}};
  }

  std::string_view content_;
  std::string_view message_;
  std::string file_header_;
  std::string batch_header_;
  bool in_envelope_ = false;
  std::int64_t messages_ = 0;
  std::int64_t batches_ = 0;
  bool saw_header_ = false;
  const char* counted_ = nullptr;
  std::size_t line_ = 1;
};

}  // namespace

std::unique_ptr<Splitter> batch_splitter() { return std::make_unique<BatchSplitter>(); }

std::vector<std::string> split_batch(std::string_view content, RecordVisitor visit) {
  BatchSplitter splitter;
  splitter.take(content, true, visit);
  return std::move(splitter.warnings);
}

}  // namespace levity::hl7
