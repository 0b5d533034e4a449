#include "adapters/polling/rounds.hpp"

#include <algorithm>
#include <utility>

#include "adapters/polling/alarm.hpp"

namespace levity::polling {
namespace {

/// Is the poll's feed, so that it hears when the poll is moving.
class Rounds final : public Feed {
 public:
  Rounds(Feed& feed, const Timetable& timetable, const Poll& poll)
      : Feed(feed.context()), feed_(feed), timetable_(timetable), alarm_(timetable, "last round"), poll_(poll) {}

  void run() {
    while (!stopping()) {
      pause_for(attempt(), context().stopping);
    }
  }

  MessageId store(std::vector<Arrival> arrivals, std::vector<Bookmark> bookmarks) override {
    return feed_.store(std::move(arrivals), std::move(bookmarks));
  }

  std::optional<std::string> recall(const std::string& key) override { return feed_.recall(key); }

  void moving() override {
    back_off_.reset();
    if (!std::exchange(waiting_for_, {}).empty()) {
      context().log.info("moving again");
    }
  }

 private:
  /// These return how long to pause.
  Duration attempt() {
    try {
      const Duration pause = timetable_.cron ? step_by_cron() : step_by_interval();
      if (!stopping()) {
        moving();
      }
      return pause;
    } catch (const StayAway& away) {
      return std::max(back_off(away.what()), away.pause());
    } catch (const Fault& fault) {
      return back_off(fault.cause());
    } catch (const std::exception& error) {
      return back_off(error.what());
    }
  }

  Duration step_by_interval() {
    const Deadline due = next_round_.value_or(after(timetable_.every));
    next_round_ = due;
    const Next next = poll_(*this);
    if (next.goes_on) {
      return next.pause;
    }
    next_round_.reset();
    return std::max(next.pause, std::chrono::ceil<Duration>(due - std::chrono::steady_clock::now()));
  }

  Duration step_by_cron() {
    const Time due = in_hand_ ? *in_hand_ : alarm_.due(*this);
    if (const Duration pause = Alarm::pause_until(due, context().clock()); !in_hand_ && pause > Duration::zero()) {
      return pause;
    }
    in_hand_ = due;
    const Next next = poll_(*this);
    if (!next.goes_on && !stopping()) {
      alarm_.settle(*this, due, {});
      in_hand_.reset();
    }
    return next.pause;
  }

  Duration back_off(const std::string& cause) {
    if (!stopping() && std::exchange(waiting_for_, cause) != cause) {
      context().log.warn("waiting: " + cause);
    }
    return back_off_.next();
  }

  Feed& feed_;
  const Timetable& timetable_;
  Alarm alarm_;
  const Poll& poll_;
  /// While a round is on: by interval, when the next is due; by cron, when this one was.
  std::optional<Deadline> next_round_;
  std::optional<Time> in_hand_;
  BackOff back_off_;
  std::string waiting_for_;
};

}  // namespace

void run_rounds(Feed& feed, const Timetable& timetable, const Poll& poll) { Rounds(feed, timetable, poll).run(); }

}  // namespace levity::polling
