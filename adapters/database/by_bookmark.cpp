// A transaction can commit after one with a later cursor has been read. So the query starts from a floor, which is
// where the cursor stood `overlap` ago, and the rows above the floor are known by a note that is stored with each.
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "adapters/database/polls.hpp"
#include "adapters/database/settings.hpp"
#include "engine/support/text.hpp"

namespace levity::database {
namespace {

using polling::Feed;
using SteadyClock = std::chrono::steady_clock;

constexpr int kStepsPerOverlap = 16;
/// Reading again from the floor takes at most about a tenth of the time. Polls in between start from the last row.
constexpr int kRestPerSweep = 9;

/// Where the cursor stood at some time.
struct Sighting {
  Time time;
  Fields cursor;

  bool operator==(const Sighting&) const = default;
};
/// The first is the floor.
using Trail = std::deque<Sighting>;

/// What one run of the query gave: the name of its first row, and its last two cursors.
struct Page {
  std::string first;
  Fields last_but_one;
  Fields last;
};

std::string spell(Time time) { return std::to_string(time.time_since_epoch().count()); }
Time time_of(std::string_view text) { return Time(Time::duration(parse_integer(text).value_or(0))); }

std::string spell(const Trail& trail) {
  std::string text;
  for (const Sighting& sighting : trail) {
    text += fmt::format("{} {}\n", spell(sighting.time), pack(sighting.cursor));
  }
  return text;
}

Trail trail_of(std::string_view text) {
  Trail trail;
  for_each_piece(text, '\n', [&](std::string_view line) {
    if (const std::size_t space = line.find(' '); space != std::string_view::npos) {
      trail.push_back({time_of(line.substr(0, space)), unpack(line.substr(space + 1))});
    }
  });
  return trail;
}

class BookmarkPoll {
 public:
  BookmarkPoll(Query query, Cursor cursor)
      : query_(std::move(query)),
        cursor_(std::move(cursor)),
        key_(ascii_lower(fmt::format("database bookmark {}", fmt::join(cursor_.columns, " ")))) {}

  polling::Next operator()(Feed& feed) {
    const auto began = SteadyClock::now();
    if (began < next_sweep_) {
      read_on(feed);
      return polling::Next::idle();
    }
    sweep(feed);
    const auto ended = SteadyClock::now();
    next_sweep_ = ended + (ended - began) * kRestPerSweep;
    return polling::Next::idle();
  }

 private:
  /// The floor rises only past what this sweep began long enough after. So time in which nothing polled does no harm.
  void sweep(Feed& feed) {
    const Trail before = trail_of(feed.recall(key_).value_or(spell({{Time(), cursor_.start}})));
    const Time began = feed.context().clock();
    head_ = before.front().cursor;
    read_on(feed);
    Trail trail = before;
    const Time now = feed.context().clock();
    if (head_ != trail.back().cursor && now - trail.back().time >= cursor_.overlap / kStepsPerOverlap) {
      trail.push_back({now, head_});
    }
    while (trail.size() > 1 && trail[1].time + cursor_.overlap <= began) {
      trail.pop_front();
    }
    if (trail != before) {
      feed.store({}, {{key_, spell(trail)}});
    }
  }

  /// Asks until there is no more, since the query may have a limit. That may cut between rows with the same cursor, so
  /// the next page starts before the last of them.
  void read_on(Feed& feed) {
    for (std::string first_before;;) {
      Page page = read_page(feed);
      Fields& next = page.last_but_one == head_ ? page.last : page.last_but_one;
      if (std::exchange(head_, next) == next || std::exchange(first_before, page.first) == page.first) {
        return;
      }
    }
  }

  Page read_page(Feed& feed) const {
    Page page{"", head_, head_};
    Harvest harvest(feed, query_);
    harvest.run(calls(), [&](const Row& row, const std::string& name) {
      if (page.first.empty()) {
        page.first = name;
      }
      if (std::optional<Fields> cursor = cursor_of(row); cursor && *cursor != page.last) {
        page.last_but_one = std::exchange(page.last, std::move(*cursor));
      }
      return is_new(feed, harvest, name);
    });
    return page;
  }

  std::vector<Call> calls() const {
    return calls_with(query_.statements, [this](const std::string& name) -> const Field& {
      return head_.at(std::ranges::find(cursor_.columns, name) - cursor_.columns.begin());
    });
  }

  /// Nothing follows NULL, so a cursor never has one.
  std::optional<Fields> cursor_of(const Row& row) const {
    Fields cursor;
    for (const std::string& column : cursor_.columns) {
      cursor.push_back(row.at(column));
    }
    return std::ranges::count(cursor, Field()) == 0 ? std::optional(std::move(cursor)) : std::nullopt;
  }

  /// A row can come for ever, as the last one does after `>=`, so its note is renewed.
  bool is_new(Feed& feed, Harvest& harvest, const std::string& name) const {
    std::string key = "database seen " + name;
    const Time now = feed.context().clock();
    const std::optional<std::string> noted = feed.recall(key);
    if (!noted || time_of(*noted) + kMemory / 2 < now) {
      harvest.remember({std::move(key), spell(now), now + cursor_.overlap + kMemory});
    }
    return !noted;
  }

  Query query_;
  Cursor cursor_;
  std::string key_;
  /// The cursor of the last row that was read.
  Fields head_;
  SteadyClock::time_point next_sweep_;
};

}  // namespace

polling::Poll poll_by_bookmark(Query query, Cursor cursor) { return BookmarkPoll(std::move(query), std::move(cursor)); }

}  // namespace levity::database
