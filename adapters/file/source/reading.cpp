#include "adapters/file/source/reading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "adapters/polling/arrivals.hpp"
#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"
#include "parsers/text/lines.hpp"

namespace levity::file {
namespace {

constexpr std::size_t kPortion = 64 * kKiB;

/// A name is any bytes, and `meta` is UTF-8.
std::string as_text(const std::string& name) {
  if (is_utf8(name)) {
    return name;
  }
  std::string text;
  for (const char byte : name) {
    text += is_ascii({&byte, 1}) ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  return text;
}

TextPairs meta_of(const std::filesystem::path& name) {
  TextPairs meta{{"file", as_text(name.filename())}};
  if (name.has_parent_path()) {
    meta.emplace_back("folder", as_text(name.parent_path()));
  }
  return meta;
}

/// One reading of a file from its top.
class Pass {
 public:
  enum class End : std::uint8_t { kReached, kInterrupted, kOtherContent };

  Pass(const Listed& file, const polling::Feed::Context& context, Place& place, FunctionRef<void(Arrival)> take)
      : file_(file),
        context_(context),
        log_(context.log.about(alias_of(file.stamp))),
        known_(place),
        place_(place),
        take_(take),
        reader_(*context.format, context.charsets, log_, meta_of(file.name)) {}

  End run(const Input& input) {
    try {
      if (!read(input)) {
        return End::kInterrupted;
      }
    } catch (const Fault&) {
      if (is_past_known()) {
        throw;
      }
    }
    return is_past_known() ? End::kReached : End::kOtherContent;
  }

 private:
  bool is_past_known() const { return !differs_ && reader_.rows() >= known_.rows; }

  bool read(const Input& input) {
    const std::uint64_t size = file_.stamp.size;
    for (std::uint64_t offset = 0; offset < size && !differs_; offset += kPortion) {
      const std::size_t length = std::min<std::uint64_t>(kPortion, size - offset);
      const std::string bytes = input.read_at(offset, length);
      // Bytes from before and after a change must not meet in one message.
      if (context_.stopping.stop_requested() || input.stamp() != file_.stamp) {
        return false;
      }
      if (bytes.size() < length) {
        throw std::system_error(EIO, std::generic_category(), "it is shorter than its size says");
      }
      reader_.feed(bytes, offset + length == size, [this](Arrival arrival) { visit(std::move(arrival)); });
    }
    return true;
  }

  void visit(Arrival arrival) {
    // A last line may get its line end only when the next is added.
    const std::uint64_t before = std::exchange(sum_, checksum(text::without_line_end(*arrival.content), sum_));
    const std::uint64_t row = reader_.rows();
    differs_ = differs_ || (row == known_.rows && before != known_.sum_before);
    if (differs_ || row < known_.rows || (row == known_.rows && sum_ == known_.sum)) {
      return;
    }
    if (row == known_.rows) {
      log_.warn(fmt::format("its message {} has changed since it was stored, and is stored again", row));
    }
    place_ = {file_.stamp, row, sum_, before};
    take_(std::move(arrival));
  }

  const Listed& file_;
  const polling::Feed::Context& context_;
  Log log_;
  Place known_;
  Place& place_;
  FunctionRef<void(Arrival)> take_;
  polling::ArrivalReader reader_;
  std::uint64_t sum_ = 0;
  bool differs_ = false;
};

}  // namespace

std::string alias_of(const Stamp& stamp) { return fmt::format("the file with inode {}", stamp.inode); }

bool read_on(const Listed& file, const Input& input, const polling::Feed::Context& context, Place& place,
             FunctionRef<void(Arrival)> take) {
  Pass::End end = Pass(file, context, place, take).run(input);
  if (end == Pass::End::kOtherContent) {
    context.log.warn(
        fmt::format("{} no longer starts with the {} messages that are stored, so it is read as a new file",
                    alias_of(file.stamp), place.rows));
    place = {file.stamp};
    end = Pass(file, context, place, take).run(input);
  }
  return end == Pass::End::kReached;
}

}  // namespace levity::file
