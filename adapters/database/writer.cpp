#include "adapters/database/writer.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace levity::database {
namespace {

using Unit = Writer::Unit;

/// A batch is quick if this many would fit in the timeout.
constexpr int kQuick = 4;

/// A statement that ended the transaction would commit or undo the units before its own. PostgreSQL and SQLite let none
/// do that and succeed.
bool can_batch(Dialect dialect, const std::vector<StatementPtr>& statements) {
  return dialect == Dialect::kPostgresql || dialect == Dialect::kSqlite ||
         std::ranges::all_of(statements, &Statement::is_plain);
}

std::vector<Call> calls_of(std::span<const Unit> units) {
  std::vector<Call> calls;
  for (const Unit& unit : units) {
    calls.insert(calls.end(), unit.begin(), unit.end());
  }
  return calls;
}

std::vector<std::optional<Count>> changes_of(std::span<const Unit> units, const std::vector<Count>& counts) {
  std::vector<std::optional<Count>> changes;
  auto count = counts.begin();
  for (const Unit& unit : units) {
    const auto end = count + std::ssize(unit);
    const bool known = std::ranges::all_of(unit, [](const Call& call) { return call.statement->changes_rows(); });
    changes.push_back(known ? std::optional(std::accumulate(count, end, Count())) : std::nullopt);
    count = end;
  }
  return changes;
}

}  // namespace

Writer::Writer(PoolPtr pool, const std::vector<StatementPtr>& statements, std::size_t most)
    : pool_(std::move(pool)), most_(can_batch(pool_->dialect(), statements) ? most : 1), pace_(most_) {}

Writer::Result Writer::write(std::span<const Unit> units, const Limits& limits, Stake stake) {
  const Deadline quick = after(pool_->timeout() / kQuick);
  Result result;
  for (std::size_t count = std::min(units.size(), pace_); count > 0;) {
    result = attempt(units.first(count), limits, stake, count);
  }
  if (result.error && result.error->trouble() == Trouble::kTimeout) {
    pace_ = 1;
  } else if (!result.error && result.changed.size() == pace_ && std::chrono::steady_clock::now() < quick) {
    pace_ = std::min(most_, pace_ * 2);
  }
  return result;
}

/// Sets `next_try` to how many units are worth another attempt at once.
Writer::Result Writer::attempt(std::span<const Unit> units, const Limits& limits, Stake stake, std::size_t& next_try) {
  next_try = 0;
  try {
    Transaction transaction(*pool_, limits);
    std::vector<Count> counts;
    try {
      counts = transaction.execute(calls_of(units));
    } catch (const SqlError& error) {
      const std::size_t good = error.calls_done / units.front().size();
      if (!error.is_refusal() || good == 0) {
        return {{}, error};
      }
      if (pool_->dialect() != Dialect::kMariadb || units.front().size() > 1) {
        next_try = good;
        return {{}, error};
      }
      // MariaDB has undone only that statement. It may not be able to undo the others, as in a table of MyISAM.
      stake(good);
      transaction.commit();
      return {std::vector<std::optional<Count>>(good), error};
    }
    stake(units.size());
    transaction.commit();
    return {changes_of(units, counts)};
  } catch (const SqlError& error) {
    if (!error.is_silence()) {
      stake(0);
    }
    // A constraint that is checked at the commit does not tell which unit broke it.
    next_try = error.is_refusal() ? units.size() / 2 : 0;
    return {{}, error};
  }
}

}  // namespace levity::database
