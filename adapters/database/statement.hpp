#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/database/location.hpp"

namespace levity::database {

/// One statement of SQL, as its database takes it.
struct Statement {
  /// With `$1` or `?` in place of each `:name`.
  std::string sql;
  /// One for each place, so a name may repeat.
  std::vector<std::string> names = {};
  /// Its first word, in small letters.
  std::string verb = {};

  /// Whether the database tells how many rows it changed.
  bool changes_rows() const;
  /// Whether it is sure to leave its transaction open. A procedure, or a change of the schema, may end it.
  bool is_plain() const;
};
using StatementPtr = std::shared_ptr<const Statement>;

/// Cuts text at its semicolons, and finds each `:name` that is not in quotes, a comment or a cast. Text for ODBC stays
/// whole, since its dialect is not known. Throws Fault.
std::vector<StatementPtr> compile(std::string_view text, Dialect dialect);

}  // namespace levity::database
