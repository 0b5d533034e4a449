#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "adapters/database/transaction.hpp"

namespace levity::database {

/// Commits units of work in batches, so that one which is refused fails alone. A unit is one call of each statement.
class Writer {
 public:
  using Unit = std::vector<Call>;

  struct Result {
    /// For each unit that is committed, from the first: how many rows it changed, if that is known.
    std::vector<std::optional<Count>> changed = {};
    /// Why the unit after those failed. There is one unless some are committed.
    std::optional<SqlError> error = {};
  };

  Writer(PoolPtr pool, const std::vector<StatementPtr>& statements, std::size_t most);

  /// The most units in one transaction.
  std::size_t most() const { return most_; }

  /// Is told how many units are about to be committed, and is told 0 if the database then says that they were not.
  using Stake = FunctionRef<void(std::size_t count)>;

  /// Commits some units from the front, in order. There must be one.
  Result write(std::span<const Unit> units, const Limits& limits, Stake stake = [](std::size_t /*count*/) {});

 private:
  Result attempt(std::span<const Unit> units, const Limits& limits, Stake stake, std::size_t& next_try);

  PoolPtr pool_;
  std::size_t most_;
  /// It falls when a batch is too slow for the timeout, and grows again while batches are quick.
  std::size_t pace_;
};

}  // namespace levity::database
