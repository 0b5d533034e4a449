#include "engine/store/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <boost/endian/conversion.hpp>
#include <map>
#include <optional>
#include <system_error>
#include <tuple>
#include <utility>

#include "engine/support/hash.hpp"

namespace levity::sqlite {
namespace {

constexpr std::size_t kAllocated = 2 * kMiB;
/// The files swap here if they can, so that an ordinary record still fits in allocated space.
constexpr std::size_t kTurn = kAllocated - 128 * kKiB;
/// A file that a burst or a large message has grown past this is cut back.
constexpr std::size_t kLargest = 16 * kMiB;
constexpr std::size_t kNumber = sizeof(std::uint64_t);
/// A record is its checksum, its length and its body. The checksum covers the other two.
constexpr std::size_t kHead = 2 * kNumber;

void store_number(char* place, std::uint64_t number) {
  boost::endian::store_little_u64(reinterpret_cast<unsigned char*>(place), number);
}

class Writer {
 public:
  explicit Writer(std::string& out) : out_(out) {}

  void number(std::integral auto value) {
    out_.append(kNumber, '\0');
    store_number(&out_[out_.size() - kNumber], static_cast<std::uint64_t>(value));
  }
  void time(Time value) { number(value.time_since_epoch().count()); }
  void text(std::string_view value) {
    number(value.size());
    out_ += value;
  }

 private:
  std::string& out_;
};

/// Reads what a checksum has vouched for.
class Reader {
 public:
  explicit Reader(std::string_view in) : in_(in) {}

  template <typename Type = std::uint64_t>
  Type number() {
    return static_cast<Type>(
        boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(take(kNumber).begin())));
  }
  Time time() { return Time(Time::duration(number<Time::rep>())); }
  std::string text() { return std::string(take(number())); }

 private:
  std::string_view take(std::size_t length) {
    const std::string_view taken = in_.substr(0, length);
    in_ = in_.substr(length);
    return taken;
  }

  std::string_view in_;
};

void encode(const Changes& group, Writer out) {
  out.number(group.last_sequence);
  out.number(group.admitted.size());
  for (const Admitted& arrival : group.admitted) {
    out.number(arrival.message->id);
    out.time(arrival.message->time);
    out.number(arrival.message->meta.size());
    for (const auto& [name, value] : arrival.message->meta) {
      out.text(name);
      out.text(value);
    }
    out.text(*arrival.message->content);
    out.number(arrival.channel);
    out.number(arrival.config);
    out.number(static_cast<int>(arrival.kind));
    out.text(arrival.cause);
    out.text(arrival.detail);
  }
  out.number(group.progress.state.size());
  for (const StateEntry& entry : group.progress.state) {
    out.number(entry.queue);
    out.text(entry.key);
    out.text(entry.value);
    out.time(entry.until.value_or(Time()));
  }
}

// Braced lists are evaluated from left to right.
Changes decode(Reader in) {
  Changes group;
  const Sequence last = in.number();
  for (auto arrivals = in.number(); arrivals > 0; --arrivals) {
    Received message{in.number(), in.time(), {}, {}};
    for (auto pairs = in.number(); pairs > 0; --pairs) {
      std::string name = in.text();
      message.meta.emplace_back(std::move(name), in.text());
    }
    message.content = share(in.text());
    group.add(Admitted{std::make_shared<const Received>(std::move(message)), in.number<QueueId>(), in.number(),
                       in.number<Arrival::Kind>(), in.text(), in.text()});
  }
  for (auto entries = in.number(); entries > 0; --entries) {
    StateEntry entry{in.number<QueueId>(), in.text(), in.text(), in.time()};
    entry.until = entry.until == Time() ? std::nullopt : entry.until;
    group.progress.state.push_back(std::move(entry));
  }
  group.last_sequence = last;
  return group;
}

/// The body of the record at `offset`, if a whole one is there.
std::optional<std::string> read_body(const File& file, std::uint64_t offset, std::uint64_t epoch) {
  const std::string head = file.read_at(offset, kHead);
  if (head.size() < kHead) {
    return std::nullopt;
  }
  Reader fields(head);
  const std::uint64_t expected = fields.number();
  const std::uint64_t length = fields.number();
  if (length == 0 || length > file.size() - offset - kHead) {
    return std::nullopt;
  }
  std::string checked = file.read_at(offset + kNumber, kNumber + length);
  if (checksum(checked, epoch) != expected) {
    return std::nullopt;
  }
  checked.erase(0, kNumber);
  return checked;
}

/// A record whose sync failed can still be read back, and its sender is told to send it again. If this fails as well,
/// the worst that can follow is a repeat.
void try_to_withdraw(const File& file, std::uint64_t offset) {
  const std::array<char, kHead> zeros{};
  std::ignore = ::pwrite(file.descriptor(), zeros.data(), zeros.size(), static_cast<off_t>(offset));
}

/// Real zeros, because syncing a write into a hole or an unwritten extent also commits the file system's journal.
/// Page by page, because the kernel writes back in units as large as the write that first made them.
File open_allocated(const std::filesystem::path& path) {
  File file(path, O_RDWR | O_CREAT);
  if (const std::uint64_t size = file.size(); size < kAllocated) {
    const std::string zeros(4 * kKiB, '\0');
    for (std::uint64_t offset = size; offset < kAllocated; offset += zeros.size()) {
      file.write_at(offset, zeros);
    }
    file.sync();
    sync_folder(path.parent_path());
  }
  return file;
}

}  // namespace

Journal::Journal(const std::filesystem::path& folder, std::uint64_t epoch)
    : halves_{{{open_allocated(folder / "journal-a")}, {open_allocated(folder / "journal-b")}}}, epoch_(epoch) {}

Changes Journal::recover(Sequence committed) const {
  std::map<Sequence, Changes> groups;
  for (const Half& half : halves_) {
    Sequence previous = 0;
    std::uint64_t offset = 0;
    while (const auto body = read_body(half.file, offset, epoch_)) {
      const Sequence last = Reader(*body).number();
      if (last <= std::exchange(previous, last)) {
        break;  // Left from an earlier pass over the file.
      }
      if (last > committed) {
        groups[last] = decode(Reader(*body));
      }
      offset += kHead + body->size();
    }
  }
  Changes all;
  for (auto& [last, group] : groups) {
    all.add(std::move(group));
  }
  return all;
}

void Journal::swap_if_due(Sequence committed) {
  const Half& other = halves_.at(1 - current_);
  if (offset_ < kTurn || other.last > committed) {
    return;
  }
  if (other.file.size() > kLargest) {
    other.file.resize(kAllocated);
  }
  current_ = 1 - current_;
  offset_ = 0;
}

void Journal::write(const Changes& group, Sequence committed) {
  swap_if_due(committed);
  std::string large;
  std::string& record = group.bytes > kAllocated ? large : buffer_;
  record.reserve(group.bytes + 4 * kKiB);
  record.assign(kHead, '\0');
  encode(group, Writer(record));
  store_number(&record[kNumber], record.size() - kHead);
  store_number(record.data(), checksum(std::string_view(record).substr(kNumber), epoch_));

  Half& half = halves_.at(current_);
  try {
    half.file.write_at(offset_, record);
    half.file.sync();
  } catch (const std::system_error&) {
    try_to_withdraw(half.file, offset_);
    throw;
  }
  half.last = group.last_sequence;
  offset_ += record.size();
}

}  // namespace levity::sqlite
