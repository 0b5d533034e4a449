#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "adapters/database/field.hpp"
#include "adapters/database/statement.hpp"
#include "adapters/database/trouble.hpp"

namespace levity::database {

/// A statement, with a value for each of its names.
struct Call {
  StatementPtr statement;
  Fields values = {};
};

/// How many rows a call changed. It has a meaning only where Statement::changes_rows.
using Count = std::int64_t;

/// One connection, as a back end's module gives it. Others use a Transaction.
///
/// Its calls block without limit, and throw SqlError. It keeps the statements that it has prepared. Destroying it
/// undoes what is not committed.
///
/// SOCI opens the connection and commits, where it can. Statements go to the native handle, because SOCI reads decimals
/// as doubles, takes a colon in a comment for a parameter, and has neither pipelines nor a way to cancel.
class Session {
 public:
  virtual ~Session() = default;

  virtual void begin() = 0;
  virtual void commit() = 0;

  /// The call must stay until `next` has given nothing.
  virtual void start(const Call& call) = 0;
  /// Those of all its results, one after the other.
  virtual std::optional<Row> next() = 0;
  /// Once `next` has given nothing: whether the call had a result, even one with no rows, and what it changed.
  bool had_result() const { return columns_ != nullptr; }
  Count changed() const { return changed_; }

  /// Adds a count for each call that succeeds. Their rows are dropped.
  virtual void execute(std::span<const Call> calls, std::vector<Count>& counts) {
    for (const Call& call : calls) {
      start(call);
      while (next()) {
      }
      counts.push_back(changed());
    }
  }

  /// From another thread, ends the call in hand, here and at the server. It may block too. The session is of no use
  /// afterwards.
  virtual void interrupt() = 0;

 protected:
  Columns columns_;
  Count changed_ = 0;
};

/// What a back end's module gives.
struct Backend {
  std::unique_ptr<Session> (*connect)(const Location& location, Duration timeout);
};

}  // namespace levity::database
