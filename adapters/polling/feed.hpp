#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/fault.hpp"
#include "engine/source.hpp"

namespace levity::polling {

/// The channel, as a poll sees it from its own thread.
class Feed {
 public:
  struct Context {
    FormatPtr format;
    CharsetRules charsets;
    Clock clock;
    Zone zone;
    Log log;
    /// The poll takes nothing new, and returns soon. `store` works until it has returned.
    std::stop_token stopping = {};
    /// The time for stopping is over: the poll gives up even a wait that would settle what it has stored.
    std::stop_token abandon = {};
  };

  explicit Feed(Context context) : context_(std::move(context)) {}
  virtual ~Feed() = default;

  const Context& context() const { return context_; }
  bool stopping() const { return context_.stopping.stop_requested(); }

  /// Stores all of this or none, and returns once it is synced, with the first arrival's id. Either list may be empty.
  /// Throws TryLater.
  virtual MessageId store(std::vector<Arrival> arrivals, std::vector<Bookmark> bookmarks) = 0;

  /// A bookmark's last value. Throws TryLater.
  virtual std::optional<std::string> recall(const std::string& key) = 0;

  /// Ends a spell of waiting, as returning from the poll does. It is for a poll that goes on for long.
  virtual void moving() {}

 private:
  Context context_;
};

/// What follows a poll.
struct Next {
  /// The round is over. The timetable says when the next begins, though not before `rest` has passed.
  static Next idle(Duration rest = {}) { return {false, rest}; }
  /// The round goes on after `pause`, whatever the timetable says.
  static Next more(Duration pause = {}) { return {true, pause}; }

  bool goes_on = false;
  Duration pause{};
};

/// TryLater from a peer that has said how long to stay away.
class StayAway : public TryLater {
 public:
  StayAway(const std::string& cause, Duration pause) : TryLater(cause), pause_(pause) {}
  Duration pause() const { return pause_; }

 private:
  Duration pause_;
};

/// Looks once for messages, and may block. After an exception it is called again with back-off, and the exception's
/// text is logged (of a Fault, only the cause), so that must hold no content or secret. One thread calls and destroys
/// it.
using Poll = std::function<Next(Feed&)>;

}  // namespace levity::polling
