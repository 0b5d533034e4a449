// Polls are numbered as rounds, and a round is done when all its rows have been stored and their marks tried. With each
// row goes a note of its round. So a row that comes again is known to be from a round that was cut short, or from the
// last one, or else to have been flagged anew.
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "adapters/database/polls.hpp"
#include "adapters/database/settings.hpp"
#include "adapters/database/writer.hpp"
#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"

namespace levity::database {
namespace {

using polling::Feed;

constexpr const char* kDoneKey = "database round";
constexpr std::size_t kPageBytes = 64 * kKiB;
constexpr std::size_t kMarksPerCommit = 500;
/// A row that is back right after its mark may have been flagged anew. One that is back once more has a mark that does
/// not work.
constexpr std::int64_t kMostInARow = 2;

struct Note {
  static Note parse(std::string_view text) {
    const std::size_t space = text.find(' ');
    return {parse_integer(text.substr(0, space)).value_or(0), parse_integer(text.substr(space + 1)).value_or(0)};
  }

  std::int64_t round = 0;
  /// In how many rounds running it was stored.
  std::int64_t streak = 0;
};

std::string row_key(std::string_view name) { return fmt::format("database row {}", name); }
std::string page_key(std::size_t page) { return fmt::format("database marks {}", page); }

class FlagPoll {
 public:
  FlagPoll(Query query, std::vector<StatementPtr> mark)
      : query_(std::move(query)), mark_(std::move(mark)), writer_(query_.pool, mark_, kMarksPerCommit) {
    for (const StatementPtr& statement : mark_) {
      columns_.insert(columns_.end(), statement->names.begin(), statement->names.end());
    }
  }

  polling::Next operator()(Feed& feed) {
    round_ = {.number = parse_integer(feed.recall(kDoneKey).value_or("")).value_or(0) + 1,
              .until = feed.context().clock() + kMemory};
    const bool had_notes = std::exchange(has_notes_, true);
    Harvest harvest(feed, query_);
    const std::size_t rows = harvest.run(calls_of_query(), [&](const Row& row, const std::string& name) {
      queue_mark(harvest, row, name);
      return is_new(feed, harvest, name);
    });
    mark_all(feed);
    if (rows > 0 || had_notes) {
      feed.store({}, {{kDoneKey, std::to_string(round_.number)}});
    }
    has_notes_ = rows > 0;
    report(feed, round_.trouble);
    // A query with a limit has more to give, unless its marks get nowhere.
    const bool moved = std::exchange(last_marks_, round_.marks) != round_.marks;
    return round_.stored > 0 && !mark_.empty() && moved ? polling::Next::more() : polling::Next::idle();
  }

 private:
  struct Round {
    std::int64_t number = 0;
    Time until = {};
    std::size_t stored = 0;
    /// The rows to mark, a line for each. Full pages wait in the store, so that memory stays flat.
    std::string page = {};
    std::size_t full_pages = 0;
    /// A hash of the values of all its marks.
    std::uint64_t marks = 0;
    std::string trouble = {};
  };

  std::vector<Call> calls_of_query() const {
    std::vector<Call> calls;
    calls.reserve(query_.statements.size());
    for (const StatementPtr& statement : query_.statements) {
      calls.push_back({statement});
    }
    return calls;
  }

  Bookmark note(std::string_view name, std::int64_t streak) const {
    return {row_key(name), fmt::format("{} {}", round_.number, streak), round_.until};
  }

  bool is_new(Feed& feed, Harvest& harvest, const std::string& name) {
    const Note last = Note::parse(feed.recall(row_key(name)).value_or(""));
    if (last.round == round_.number) {
      return false;
    }
    const std::int64_t streak = last.round == round_.number - 1 && !mark_.empty() ? last.streak : 0;
    harvest.remember(note(name, std::min(streak + 1, kMostInARow)));
    if (streak == kMostInARow) {
      round_.trouble = "a row comes again although `mark` has run for it";
      return false;
    }
    ++round_.stored;
    return true;
  }

  void queue_mark(Harvest& harvest, const Row& row, const std::string& name) {
    if (mark_.empty()) {
      return;
    }
    Fields values;
    for (const std::string& column : columns_) {
      values.push_back(row.at(column));
    }
    const std::string packed = pack(values);
    round_.marks = checksum(packed, round_.marks);
    round_.page += fmt::format("{} {}\n", name, packed);
    if (round_.page.size() >= kPageBytes) {
      harvest.remember({page_key(round_.full_pages++), std::exchange(round_.page, {}), round_.until});
    }
  }

  void mark_all(Feed& feed) {
    for (std::size_t page = 0; page < round_.full_pages; ++page) {
      mark_page(feed, feed.recall(page_key(page)).value_or(""));
    }
    mark_page(feed, round_.page);
  }

  Writer::Unit unit_of(const Fields& values) const {
    auto value = values.begin();
    return calls_with(mark_, [&](const std::string& /*name*/) -> const Field& { return *value++; });
  }

  void mark_page(Feed& feed, std::string_view page) {
    std::vector<std::string_view> names;
    std::vector<Writer::Unit> units;
    for_each_piece(page, '\n', [&](std::string_view line) {
      if (const std::size_t space = line.find(' '); space != std::string_view::npos) {
        names.push_back(line.substr(0, space));
        units.push_back(unit_of(unpack(line.substr(space + 1))));
      }
    });
    for (std::size_t done = 0; done < units.size();) {
      done += mark_some(feed, std::span(units).subspan(done), std::span(names).subspan(done));
    }
  }

  /// Returns how many it has dealt with.
  std::size_t mark_some(Feed& feed, std::span<const Writer::Unit> units, std::span<const std::string_view> names) {
    if (feed.stopping()) {
      throw TryLater("the engine is stopping");
    }
    const Writer::Result result = writer_.write(units, {feed.context().stopping, feed.context().abandon});
    std::vector<Bookmark> unmarked;
    std::size_t done = 0;
    for (; done < result.changed.size(); ++done) {
      if (result.changed[done] == Count()) {
        round_.trouble = "`mark` changed no row";
        unmarked.push_back(note(names[done], kMostInARow));
      }
    }
    if (result.error) {
      round_.trouble = "`mark` failed: " + result.error->cause();
      if (!result.error->is_refusal()) {
        report(feed, round_.trouble);
        throw SqlError(*result.error);
      }
      unmarked.push_back(note(names[done++], kMostInARow));
    }
    if (!unmarked.empty()) {
      feed.store({}, std::move(unmarked));
    }
    return done;
  }

  void report(const Feed& feed, const std::string& trouble) {
    if (std::exchange(reported_, trouble) != trouble && !trouble.empty() && !feed.stopping()) {
      feed.context().log.error(trouble + "; that row is not stored again, and its mark is tried at each poll");
    }
  }

  Query query_;
  std::vector<StatementPtr> mark_;
  Writer writer_;
  /// One for each place in `mark_`.
  std::vector<std::string> columns_;
  Round round_;
  /// Whether any note may be of this round or the last. If none is, an empty poll writes nothing.
  bool has_notes_ = true;
  std::uint64_t last_marks_ = 0;
  std::string reported_;
};

}  // namespace

polling::Poll poll_by_flag(Query query, std::vector<StatementPtr> mark) {
  return FlagPoll(std::move(query), std::move(mark));
}

}  // namespace levity::database
