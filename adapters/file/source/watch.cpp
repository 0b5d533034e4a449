#include "adapters/file/source/watch.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace levity::file {
namespace {

/// Uploads often begin with an empty file and a pause.
constexpr int kLongerIfEmpty = 10;
/// A listing can miss a file that came just before one that it shows. To wait for it keeps the order, and to wait only
/// this many times `steady_for` keeps a file that grows for ever from holding up the rest.
constexpr int kYielding = 2;

}  // namespace

std::vector<std::string> Watch::update(std::vector<Listed> listing, Deadline now) {
  for (auto& [name, watched] : files_) {
    watched.listed = false;
  }
  for (Listed& file : listing) {
    const auto [found, is_new] = files_.try_emplace(file.name);
    Watched& watched = found->second;
    if (is_new || watched.file.stamp != file.stamp) {
      const Deadline steady_at = now + steady_for_ * (file.stamp.size == 0 ? kLongerIfEmpty : 1);
      watched = {.file = std::move(file), .steady_at = steady_at, .has_bookmark = watched.has_bookmark};
    }
    watched.listed = true;
  }
  std::vector<std::string> gone;
  for (const auto& [name, watched] : files_) {
    if (!watched.listed && watched.has_bookmark) {
      gone.push_back(name);
    }
  }
  std::erase_if(files_, [](const auto& entry) { return !entry.second.listed; });
  return gone;
}

Watch::Ready Watch::ready(Deadline now, FunctionRef<bool(const Listed&)> released) {
  std::vector<Watched*> unread = in_stage(Watched::Stage::kUnread);
  std::erase_if(unread, [&](const Watched* watched) { return !released(watched->file); });
  std::ranges::sort(unread, [this](const Watched* a, const Watched* b) { return goes_before(a->file, b->file); });
  Ready ready;
  for (Watched* watched : unread) {
    Deadline due = watched->steady_at;
    if (due <= now && ready.more_at) {
      due = watched->yields_until.value_or(now + kYielding * steady_for_);
      watched->yields_until = due;
    }
    if (due <= now) {
      ready.files.push_back(watched);
    } else {
      ready.more_at = std::min(ready.more_at.value_or(due), due);
    }
  }
  return ready;
}

std::vector<Watched*> Watch::in_stage(Watched::Stage stage) {
  std::vector<Watched*> found;
  for (auto& [name, watched] : files_) {
    if (watched.stage == stage) {
      found.push_back(&watched);
    }
  }
  return found;
}

bool Watch::goes_before(const Listed& one, const Listed& other) const {
  if (!by_name_ && one.stamp.modified != other.stamp.modified) {
    return one.stamp.modified < other.stamp.modified;
  }
  return ::strverscmp(one.name.c_str(), other.name.c_str()) < 0;
}

}  // namespace levity::file
