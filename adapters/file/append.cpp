#include "adapters/file/append.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <system_error>
#include <vector>

#include "adapters/file/attempt.hpp"
#include "adapters/file/entry.hpp"
#include "adapters/file/writing.hpp"
#include "engine/support/charset.hpp"

namespace levity::file {
namespace {

namespace fs = std::filesystem;

/// Where a message's entry begins in its file.
struct Placement {
  std::uint64_t key = 0;
  std::uint64_t offset = 0;
};

/// Where a lane put the messages of its last write, so that they are not written again if the process dies before
/// they are reported. It is not synced, and is believed only as far as the file has the very bytes in that place.
class Note {
 public:
  explicit Note(const DestinationContext& context) : file_(open(context)) {
    const std::string bytes = file_.read();
    for (std::size_t at = 0; at + sizeof(Placement) <= bytes.size(); at += sizeof(Placement)) {
      Placement placement;
      std::copy_n(&bytes[at], sizeof(Placement), reinterpret_cast<char*>(&placement));
      left_.emplace(placement.key, placement.offset);  // What follows the last write is older.
    }
  }

  /// As the last process left it.
  std::optional<std::uint64_t> offset_of(std::uint64_t key) const {
    const auto found = left_.find(key);
    return found == left_.end() ? std::nullopt : std::optional(found->second);
  }

  void write(const std::vector<Placement>& placements) const {
    file_.write_at(0, {reinterpret_cast<const char*>(placements.data()), placements.size() * sizeof(Placement)});
  }
  void clear() const { file_.resize(0); }

 private:
  static File open(const DestinationContext& context) {
    create_folder(context.folder, S_IRWXU);
    return {fs::path(context.folder) / ("appended-" + std::to_string(context.lane)), O_RDWR | O_CREAT};
  }

  File file_;
  std::map<std::uint64_t, std::uint64_t> left_;
};

/// The bytes that some messages add to a file.
class Addition {
 public:
  Addition(const GrowingFile& file, const std::optional<std::string>& separator) : file_(file), separator_(separator) {}

  /// `earlier` is where a process that died may have put it. Throws Fault, and then adds nothing.
  void add(const Outgoing& message, std::optional<std::uint64_t> earlier) {
    Document& document = *message.context.message.document;
    const std::string heading = placements.empty() ? read_start(document) : "";
    const std::string entry = entry_of(document, start_, separator_);
    if (earlier && bytes.empty() && *earlier < file_.size() && complete(entry, *earlier)) {
      placements.push_back({message.key, *earlier});
      return;
    }
    if (bytes.empty()) {
      bytes = heading.empty() ? missing_end(document, entry) : heading;
    }
    placements.push_back({message.key, file_.size() + bytes.size()});
    bytes += entry;
  }

  std::string bytes;
  std::vector<Placement> placements;

 private:
  /// Returns what the file lacks of its heading.
  std::string read_start(Document& document) {
    constexpr std::size_t kLongestOtherHeading = 64 * kKiB;
    const std::string heading = heading_of(document);
    if (heading.empty()) {
      return "";
    }
    start_ = file_.read_at(0, heading.size() + kLongestOtherHeading);
    if (start_.size() < heading.size() && heading.starts_with(start_)) {
      return heading.substr(std::exchange(start_, heading).size());
    }
    if (start_.size() < file_.size() && start_.find_first_of("\r\n") == std::string::npos) {
      throw Fault("the file's header is over 64 KiB longer than the message's");
    }
    return "";
  }

  /// Whether the file has the entry at `offset`, or ends there in a part of it. The rest is then added.
  bool complete(const std::string& entry, std::uint64_t offset) {
    const std::string found = file_.read_at(offset, entry.size());
    if (!entry.starts_with(found)) {
      return false;
    }
    bytes = entry.substr(found.size());
    return true;
  }

  /// A crash or an editor may have left the last message open, and it must not run into the next.
  std::string missing_end(const Document& document, const std::string& entry) const {
    if (file_.size() == 0 || (start_ == kByteOrderMark && file_.size() == start_.size())) {
      return "";
    }
    const bool has_lines = document.format() != "bytes";
    const std::string end = separator_.value_or(std::string(has_lines ? line_end_of(entry) : ""));
    const std::string last =
        file_.read_at(file_.size() - std::min<std::uint64_t>(file_.size(), end.size()), end.size());
    const bool any_line_end_will_do = has_lines && end == line_end_of(end);
    return last == end || (any_line_end_will_do && !line_end_of(last).empty()) ? "" : end;
  }

  const GrowingFile& file_;
  const std::optional<std::string>& separator_;
  /// The file's first bytes, if the messages have a heading.
  std::string start_;
};

class AppendingDestination final : public Destination {
 public:
  AppendingDestination(Settings settings, DestinationContext context)
      : settings_(std::move(settings)), context_(std::move(context)) {}

  std::size_t batch_size() const override { return batch_size_; }

  std::vector<Report> deliver(std::span<const Outgoing> batch) override {
    std::string path;
    std::size_t count = 1;
    const Report report = attempt(path, [&] {
      path = settings_.path_for(batch.front().context);
      count = append(path, batch);
      return Report();
    });
    // Where each message goes to another file, the lane need not prepare hundreds for each call.
    batch_size_ = std::min(2 * count, kMostAtOnce);
    std::vector<Report> reports(count, report);
    return reports;
  }

 private:
  /// Appends the first message, and those after it as far as they fit the same file. Returns how many that is.
  std::size_t append(const fs::path& path, std::span<const Outgoing> batch) {
    const Note& note = note_ ? *note_ : note_.emplace(context_);
    settings_.prepare(path.parent_path());
    const GrowingFile file(path, settings_.permissions, context_.stopping);
    Addition addition(file, settings_.separator);
    refusing("fit", [&] { addition.add(batch.front(), note.offset_of(batch.front().key)); });
    for (const Outgoing& message : batch.subspan(1)) {
      if (!joins(message, path, addition, note)) {
        break;
      }
    }
    write(file, addition, note);
    return addition.placements.size();
  }

  /// One that does not is dealt with when it comes first.
  bool joins(const Outgoing& message, const fs::path& path, Addition& addition, const Note& note) const {
    try {
      if (settings_.path_for(message.context) != path) {
        return false;
      }
      addition.add(message, note.offset_of(message.key));
      return true;
    } catch (const Fault&) {
      return false;
    }
  }

  /// Noting first lets the next process finish a write that is cut short. But another lane could then put the same
  /// bytes in that place, and they would be taken for this lane's.
  void write(const GrowingFile& file, const Addition& addition, const Note& note) const {
    try {
      if (!context_.parallel) {
        note.write(addition.placements);
      }
      file.add(addition.bytes);
      if (context_.parallel) {
        note.write(addition.placements);
      }
      file.sync();
    } catch (const std::system_error&) {
      file.take_back();
      note.clear();
      throw;
    }
  }

  Settings settings_;
  DestinationContext context_;
  std::optional<Note> note_;
  std::size_t batch_size_ = kMostAtOnce;
};

}  // namespace

std::unique_ptr<Destination> open_appending(Settings settings, DestinationContext context) {
  return std::make_unique<AppendingDestination>(std::move(settings), std::move(context));
}

}  // namespace levity::file
