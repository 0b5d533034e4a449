#include "adapters/file/source/takers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <utility>

#include "engine/fault.hpp"

namespace levity::file {
namespace {

namespace fs = std::filesystem;

/// A name that stands for all that a source takes. For a glob with `[...]` it may be none of them.
fs::path sample_of(const SourceSettings& settings) {
  std::string name = settings.glob;
  std::ranges::replace_if(name, [](char c) { return c == '*' || c == '?'; }, '#');
  return name;
}

bool are_rivals(const SourceSettings& one, const SourceSettings& other) {
  const bool both_leave = one.after == SourceSettings::After::kLeave && other.after == one.after;
  return !both_leave && (lies_in(one.folder, other.folder) || lies_in(other.folder, one.folder));
}

void refuse_if_covered(const SourceSettings& one, const SourceSettings& other) {
  const fs::path& deeper = lies_in(one.folder, other.folder) ? one.folder : other.folder;
  for (const fs::path& file : {deeper / sample_of(one), deeper / sample_of(other)}) {
    if (one.takes_path(file) && other.takes_path(file)) {
      throw Fault(fmt::format("{} has files in common with another channel's {}", (one.folder / one.glob).string(),
                              (other.folder / other.glob).string()),
                  "keep them apart with `glob` or `ignore`, or give one channel both destinations");
    }
  }
}

}  // namespace

Rivals Takers::join(const SourceSettings& settings) {
  const auto taker = std::make_shared<const SourceSettings>(settings);
  for (const Taker& rival : rivals_of(taker)) {
    refuse_if_covered(settings, *rival);
  }
  const std::lock_guard lock(mutex_);
  takers_.push_back(taker);
  return [self = shared_from_this(), taker] { return self->rivals_of(taker); };
}

std::vector<Taker> Takers::rivals_of(const Taker& taker) {
  const std::lock_guard lock(mutex_);
  std::vector<Taker> rivals;
  for (const auto& each : takers_) {
    if (Taker other = each.lock(); other && other != taker && are_rivals(*taker, *other)) {
      rivals.push_back(std::move(other));
    }
  }
  return rivals;
}

}  // namespace levity::file
