#pragma once

#include <string>
#include <vector>

#include "adapters/database/harvest.hpp"

/// The two ways in which a source keeps its place. Their polls throw SqlError too.
namespace levity::database {

/// The query gives what is not marked yet. `mark` runs for each row once it is stored, with the row's columns as its
/// parameters. Without `mark`, every poll stores every row.
polling::Poll poll_by_flag(Query query, std::vector<StatementPtr> mark);

struct Cursor {
  /// They are also the query's parameters.
  std::vector<std::string> columns;
  Fields start;
  /// How long after a later row has been read an earlier one may still commit.
  Duration overlap{};
};

/// The query gives what follows a cursor, in the cursor's order.
polling::Poll poll_by_bookmark(Query query, Cursor cursor);

}  // namespace levity::database
