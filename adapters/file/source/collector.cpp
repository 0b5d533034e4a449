#include "adapters/file/source/collector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <system_error>
#include <utility>

#include "adapters/file/source/markers.hpp"
#include "adapters/file/source/reading.hpp"
#include "adapters/file/source/watch.hpp"
#include "adapters/polling/arrivals.hpp"

namespace levity::file {
namespace {

using polling::Feed;
using polling::Next;
using After = SourceSettings::After;
using Stage = Watched::Stage;

constexpr std::size_t kMostFilesInLoad = 1000;
/// With back-off these take six seconds, which outlasts a file server's hiccup.
constexpr int kMostReads = 8;
/// How often a round looks again for files that are not steady yet. Then they wait for the next round.
constexpr int kMostLooks = 5;
constexpr std::chrono::days kRememberMissing{30};
/// Before another try at a file that cannot be opened or read, and has no error folder to go to.
constexpr std::chrono::minutes kUnreadableRest{1};

/// It is the engine that lacks something, and no file is to blame.
bool is_shortage(const std::system_error& error) {
  const int code = error.code().value();
  return code == EMFILE || code == ENFILE || code == ENOMEM || code == EAGAIN;
}

std::string note_of(const Fault& fault, std::uint64_t rows) {
  if (rows == 0) {
    return fault.describe() + "\nNo message of this file is stored.\n";
  }
  return fmt::format(
      "{}\nIts messages up to number {} are stored and go their way; the rest are not.\n"
      "A file that is put back is read from its top, so take those out first.\n",
      fault.describe(), rows);
}

class Collector {
 public:
  Collector(SourceSettings settings, std::unique_ptr<Tray> tray)
      : settings_(std::move(settings)), tray_(std::move(tray)), watch_(settings_.steady_for, settings_.by_name) {}

  Next poll(Feed& feed) {
    feed_ = &feed;
    haul_ = {};
    settle();
    if (!look()) {
      return Next::more();
    }
    if (after({}) >= next_move_) {
      put_away(watch_.in_stage(Stage::kStored));
    }
    const Watch::Ready ready = watch_.ready(after({}), [this](const Listed& file) { return markers_.release(file); });
    for (Watched* watched : ready.files) {
      if (!feed.stopping()) {
        take(*watched);
      }
    }
    store();
    return next(ready.more_at);
  }

 private:
  /// What has been read and is not stored yet. If storing fails, it is read again.
  struct Haul {
    polling::Load load;
    std::vector<Bookmark> places;
    std::vector<Watched*> finished;
  };

  const Feed::Context& context() const { return feed_->context(); }

  Next next(std::optional<Deadline> more_at) {
    if (!more_at || ++looks_ > kMostLooks) {
      looks_ = 0;
      return Next::idle();
    }
    return Next::more(std::min(std::chrono::ceil<Duration>(*more_at - after({})), settings_.steady_for));
  }

  /// Returns false if the listing may have been cut short.
  bool look() {
    const auto wanted = [this](const std::string& name) { return settings_.takes(name) || settings_.is_marker(name); };
    std::vector<Listed> listing = tray_->list(wanted, context().stopping);
    if (feed_->stopping()) {
      return false;
    }
    markers_ = Markers(settings_, listing);
    for (const std::string& name : watch_.update(std::move(listing), after({}))) {
      if (auto place = Place::from(feed_->recall(Place::key_of(name)))) {
        place->missing = true;
        unsettled_.push_back(place->bookmark(name));
        unsettled_.back().until = context().clock() + kRememberMissing;
      }
    }
    settle();
    return true;
  }

  Place place_in(Watched& watched) {
    const Listed& file = watched.file;
    auto place = Place::from(feed_->recall(Place::key_of(file.name)));
    watched.has_bookmark = place.has_value();
    if (!place || !place->is_in(file.stamp)) {
      if (place && !place->complete && !place->missing) {
        context().log.warn(fmt::format("{} has replaced one of which only {} messages are stored, and is a new file",
                                       alias_of(file.stamp), place->rows));
      }
      return {file.stamp};
    }
    if (std::exchange(place->missing, false) || !place->complete) {
      // This also finds out whether the store works, before a large file is read up to its place.
      feed_->store({}, {place->bookmark(file.name)});
    }
    return *place;
  }

  void take(Watched& watched) {
    Place place = place_in(watched);
    // A stamp with no time of birth is too weak a reason to remove a file unread.
    const bool trusted = place.stamp.born != 0 || settings_.after == After::kLeave;
    if (place.complete && place.stamp == watched.file.stamp && trusted) {
      haul_.finished.push_back(&watched);
    } else {
      read(watched, place);
    }
    if (haul_.finished.size() >= kMostFilesInLoad) {
      store();
    }
  }

  void read(Watched& watched, Place& place) {
    bool finished = true;
    watched.note.clear();
    try {
      finished = read_to_end(watched, place);
    } catch (const Fault& fault) {
      fail(watched, fault, place);
    } catch (const std::system_error& error) {
      if (is_shortage(error) || (error.code().value() != EACCES && ++watched.failed_reads < kMostReads)) {
        keep(watched, place);
        store();
        throw;
      }
      finished = give_up(watched, error, place);
    }
    keep(watched, place);
    if (finished) {
      haul_.finished.push_back(&watched);
    }
  }

  bool read_to_end(Watched& watched, Place& place) {
    const Listed& file = watched.file;
    const auto input = tray_->open(file);
    if (!input || waits_for_writer(watched, *input)) {
      return false;
    }
    const auto add = [&](Arrival arrival) {
      haul_.load.add(std::move(arrival));
      if (haul_.load.full()) {
        keep(watched, place);
        store();
      }
    };
    if (!read_on(file, *input, context(), place, add)) {
      return false;
    }
    if (place.rows == 0) {
      context().log.info(alias_of(file.stamp) + " has no messages");
    }
    place.stamp = file.stamp;
    place.complete = true;
    return true;
  }

  bool waits_for_writer(Watched& watched, const Input& input) {
    if (!input.has_writer()) {
      return false;
    }
    if (!std::exchange(watched.told, true)) {
      context().log.info(alias_of(watched.file.stamp) + " waits: a program still has it open for writing");
    }
    return true;
  }

  void fail(Watched& watched, const Fault& fault, const Place& place) {
    watched.note = note_of(fault, place.rows);
    context().log.error(fmt::format("{} {}, with {} messages stored: {}", alias_of(watched.file.stamp),
                                    settings_.errors ? "goes to the error folder" : "is left unfinished", place.rows,
                                    fault.cause()));
  }

  /// Returns whether the file is finished with.
  bool give_up(Watched& watched, const std::system_error& error, const Place& place) {
    if (settings_.errors || !std::exchange(watched.told, true)) {
      fail(watched, Fault(error.what()), place);
    }
    watched.steady_at = after(kUnreadableRest);
    return settings_.errors.has_value();
  }

  void keep(Watched& watched, const Place& place) {
    if (place.rows > 0 || place.complete) {
      haul_.places.push_back(place.bookmark(watched.file.name));
      watched.has_bookmark = true;
    }
  }

  void store() {
    Haul haul = std::exchange(haul_, {});
    if (haul.places.empty() && haul.finished.empty()) {
      return;
    }
    feed_->store(haul.load.take(), std::move(haul.places));
    feed_->moving();
    put_away(haul.finished);
  }

  void put_away(const std::vector<Watched*>& files) {
    for (Watched* watched : files) {
      const bool stays = watched->note.empty() ? settings_.after == After::kLeave : !settings_.errors;
      watched->stage = stays ? Stage::kLeft : Stage::kStored;
      try {
        if (!stays && !context().abandon.stop_requested()) {
          put_away(*watched);
        }
      } catch (const std::system_error& error) {
        stuck(*watched, error);
      }
    }
    settle();
  }

  void put_away(Watched& watched) {
    const Listed& file = watched.file;
    // What a program that has opened it since the reading goes on to write would be lost.
    if (const auto input = watched.note.empty() ? tray_->open(file) : nullptr;
        input && waits_for_writer(watched, *input)) {
      return;
    }
    const bool gone = !watched.note.empty()               ? tray_->reject(file, watched.note, context().stopping)
                      : settings_.after == After::kDelete ? tray_->remove(file)
                                                          : tray_->archive(file, context().stopping);
    if (!gone) {
      return;
    }
    if (stuck_ == file.name) {
      context().log.info("files are put away again");
      stuck_.clear();
      stuck_for_.clear();
    }
    unsettled_.push_back({Place::key_of(file.name), "", context().clock()});
    for (const Listed& marker : markers_.spent_by(file)) {
      remove_marker(marker);
    }
    watch_.forget(watched);
  }

  void remove_marker(const Listed& marker) {
    try {
      tray_->remove(marker);
    } catch (const std::system_error& error) {
      context().log.warn(std::string("a marker stays: ") + error.what());
    }
  }

  void stuck(const Watched& watched, const std::system_error& error) {
    const std::string_view action = !watched.note.empty()               ? "moved to the error folder"
                                    : settings_.after == After::kDelete ? "deleted"
                                                                        : "archived";
    const std::string cause = fmt::format("a file cannot be {} yet, and is not read again: {}", action, error.what());
    next_move_ = after(BackOff::kLongest);
    if (!feed_->stopping() && stuck_for_.insert(cause).second) {
      stuck_ = watched.file.name;
      context().log.warn(cause);
    }
  }

  /// A Place goes only once the file's going is durable.
  void settle() {
    if (unsettled_.empty()) {
      return;
    }
    try {
      tray_->sync();
    } catch (const std::system_error& error) {
      throw TryLater(error.what());  // It is not the fault of a file that is being read meanwhile.
    }
    feed_->store({}, unsettled_);
    unsettled_.clear();
  }

  SourceSettings settings_;
  std::unique_ptr<Tray> tray_;
  Watch watch_;
  Feed* feed_ = nullptr;
  Markers markers_;
  Haul haul_;
  /// For files that are gone.
  std::vector<Bookmark> unsettled_;
  int looks_ = 0;
  /// The causes of failed moves that have been logged, the file of the last, and when to try again.
  std::set<std::string> stuck_for_;
  std::string stuck_;
  Deadline next_move_;
};

}  // namespace

polling::Poll collector(SourceSettings settings, std::unique_ptr<Tray> tray) {
  return [state = std::make_shared<Collector>(std::move(settings), std::move(tray))](Feed& feed) {
    return state->poll(feed);
  };
}

}  // namespace levity::file
