#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "adapters/database/transaction.hpp"
#include "adapters/polling/arrivals.hpp"

namespace levity::database {

/// What a source asks. The rows are those of the last statement.
struct Query {
  PoolPtr pool;
  std::vector<StatementPtr> statements;
  /// The columns by which a row is known again. Without any, all of them.
  std::vector<std::string> key;
};

/// How long the store keeps what is remembered of a row.
constexpr std::chrono::days kMemory{14};

/// For bookmarks. Neither spelling holds a space or a line's end.
std::string pack(const Fields& fields);
Fields unpack(std::string_view text);

/// Tells equal rows of one result apart, by counting them. To stay in flat memory it forgets those far behind.
class RowNames {
 public:
  static constexpr std::size_t kReach = 50'000;

  std::string name(std::string_view content);

 private:
  using Counts = std::unordered_map<std::uint64_t, std::size_t>;

  Counts recent_;
  Counts older_;
};

/// One run of a query, whose rows are stored as they come.
class Harvest {
 public:
  /// Says whether the row is to be stored. `name` is the same whenever that row comes again.
  using Judge = FunctionRef<bool(const Row& row, const std::string& name)>;

  Harvest(polling::Feed& feed, const Query& query) : feed_(feed), query_(query) {}

  /// The transaction commits only when all is stored, so the SQL may itself mark or delete what it gives. Returns how
  /// many rows there were. Throws SqlError or TryLater.
  std::size_t run(std::vector<Call> calls, Judge judge);

  /// For the judge. It is stored in one piece with the row in hand.
  void remember(Bookmark bookmark) { bookmarks_.push_back(std::move(bookmark)); }

 private:
  void take(const Row& row, Judge judge);
  void store();

  polling::Feed& feed_;
  const Query& query_;
  RowNames names_;
  polling::Load load_;
  std::vector<Bookmark> bookmarks_;
  std::size_t rows_ = 0;
};

}  // namespace levity::database
