#include "engine/store/lane_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "engine/support/file.hpp"
#include "engine/support/hash.hpp"

namespace levity::sqlite {
namespace {

struct Mark {
  Sequence sequence = 0;
  std::uint32_t input = 0;
  std::uint32_t output = 0;

  auto operator<=>(const Mark&) const = default;
};

struct Layout {
  /// Written in turn, so that one is whole whenever the process dies.
  struct Slot {
    Mark mark;
    std::uint64_t commits = 0;
    std::uint64_t checksum = 0;
  };
  std::array<Slot, 2> slots;

  std::uint64_t epoch = 0;
  /// The sequence whose steps are running, or 0.
  Sequence running = 0;
  /// The last sequence that a process died in, and how many have.
  Sequence suspect = 0;
  std::uint64_t crashes = 0;
};

class LaneFile final : public Position {
 public:
  LaneFile(const std::filesystem::path& path, std::uint64_t epoch, ConfigVersion config,
           const std::atomic<std::uint64_t>& commits)
      : seed_(epoch ^ config), commits_(commits), layout_(map(path)) {
    read_marks();
    count_crash(epoch);
  }
  LaneFile(const LaneFile&) = delete;
  LaneFile& operator=(const LaneFile&) = delete;
  ~LaneFile() override { ::munmap(layout_, sizeof(Layout)); }

  bool passed(Sequence sequence, const Part& part) const override {
    return Mark{sequence, part.input, part.output} <= left_at_;
  }

  void advance(Sequence sequence, const Part& part) override {
    if (const Mark mark{sequence, part.input, part.output}; mark > left_at_) {
      const std::uint64_t commits = commits_;
      layout_->slots.at(next_slot_) = {mark, commits, checksum_of(mark, commits)};
      next_slot_ = 1 - next_slot_;
    }
  }

  int enter_steps(Sequence sequence) override {
    layout_->running = sequence;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return layout_->suspect == sequence ? static_cast<int>(layout_->crashes) : 0;
  }

  void leave_steps() override { layout_->running = 0; }

 private:
  static Layout* map(const std::filesystem::path& path) {
    const File file(path, O_RDWR | O_CREAT);
    if (file.size() < sizeof(Layout)) {
      file.write_at(0, std::string(sizeof(Layout), '\0'));  // With its block allocated, a full disk cannot fault it.
    }
    void* address = ::mmap(nullptr, sizeof(Layout), PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
    check_call(address == MAP_FAILED ? -1 : 0, "cannot map a lane's file");
    return static_cast<Layout*>(address);
  }

  void read_marks() {
    for (std::size_t i = 0; i < layout_->slots.size(); ++i) {
      Layout::Slot& slot = layout_->slots.at(i);
      if (slot.checksum != checksum_of(slot.mark, slot.commits)) {
        slot = {};
      } else if (slot.mark > left_at_) {
        left_at_ = slot.mark;
        next_slot_ = 1 - i;
      }
    }
  }

  void count_crash(std::uint64_t epoch) {
    if (std::exchange(layout_->epoch, epoch) != epoch) {
      layout_->running = layout_->suspect = 0;
    }
    if (const Sequence died_in = std::exchange(layout_->running, 0); died_in != 0) {
      layout_->crashes = died_in == layout_->suspect ? layout_->crashes + 1 : 1;
      layout_->suspect = died_in;
    }
  }

  std::uint64_t checksum_of(const Mark& mark, std::uint64_t commits) const {
    return checksum({reinterpret_cast<const char*>(&mark), sizeof(mark)}, seed_ + commits);
  }

  std::uint64_t seed_;
  const std::atomic<std::uint64_t>& commits_;
  Layout* layout_;
  Mark left_at_;
  std::size_t next_slot_ = 0;
};

/// Needs no checksum: each number in a torn slot was true at some time.
bool is_ahead(const std::filesystem::path& path, const Standing& standing) {
  const std::string bytes = File(path, O_RDONLY).read_at(0, sizeof(Layout));
  Layout layout;
  std::ranges::copy(bytes, reinterpret_cast<char*>(&layout));
  return std::ranges::any_of(layout.slots, [&](const Layout::Slot& slot) {
    return slot.mark.sequence > standing.last_sequence || slot.commits > standing.commits;
  });
}

}  // namespace

std::unique_ptr<Position> open_lane_file(const std::filesystem::path& path, std::uint64_t epoch, ConfigVersion config,
                                         const std::atomic<std::uint64_t>& commits) {
  return std::make_unique<LaneFile>(path, epoch, config, commits);
}

bool remove_lane_files_ahead_of(const Standing& standing, const std::filesystem::path& folder) {
  bool removed = false;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.is_regular_file() && is_ahead(file.path(), standing)) {
      std::filesystem::remove(file.path());
      removed = true;
    }
  }
  if (removed) {
    sync_folder(folder);
  }
  return removed;
}

}  // namespace levity::sqlite
