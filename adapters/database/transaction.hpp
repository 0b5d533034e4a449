#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "adapters/database/pool.hpp"
#include "engine/support/function_ref.hpp"

namespace levity::database {

/// What ends a wait, beside the pool's timeout.
struct Limits {
  /// A call then has a moment more.
  std::stop_token stopping = {};
  /// A commit is awaited until this, because its outcome would otherwise be unknown.
  std::stop_token abandon = {};
  /// No call is made or awaited after this.
  std::optional<Deadline> deadline = {};
};

/// The one way to use a database. It holds one of the pool's connections, and belongs to one thread.
///
/// Every call has a deadline, whatever the server or its driver does, and throws SqlError. Unless `commit` succeeds,
/// the connection is discarded with its statements, which undoes the work.
class Transaction {
 public:
  Transaction(Pool& pool, Limits limits);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  /// Makes the calls in order, with as few round trips as the database allows, and drops their rows.
  std::vector<Count> execute(std::vector<Call> calls);

  /// Visits each row as it comes, in flat memory. The timeout counts afresh for each thousand or so. Returns whether
  /// the call has a result, even one with no rows.
  bool query(Call call, FunctionRef<void(const Row&)> visit);

  void commit();

 private:
  Deadline deadline() const;
  void check_deadline() const;
  void run(const Worker::Job& job);
  void begin_with(const Worker::Job& job);
  void await(Worker::Job job, const std::stop_token& stop);

  Pool& pool_;
  Limits limits_;
  std::unique_ptr<Worker> worker_;
  bool begun_ = false;
  bool committed_ = false;
};

}  // namespace levity::database
