#pragma once

#include <sqlext.h>

#include <memory>
#include <string>

#include "adapters/database/trouble.hpp"
#include "engine/support/clock.hpp"

/// SOCI's back end for ODBC is not used. Its destructor throws, which ends the process, when a driver reports an error
/// as it disconnects. It also leaks two handles at each failed login, and drops the SQLSTATE of a long error.
namespace levity::database::odbc {

template <SQLSMALLINT kType>
struct FreeHandle {
  void operator()(SQLHANDLE handle) const { SQLFreeHandle(kType, handle); }
};
template <SQLSMALLINT kType>
using Handle = std::unique_ptr<void, FreeHandle<kType>>;

/// A connection, with autocommit off. Its calls throw SqlError.
class Link {
 public:
  Link(const std::string& target, Duration timeout);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  void commit();
  Handle<SQL_HANDLE_STMT> new_statement();

  /// Whether a time may end in an offset, whatever the type of its column.
  bool takes_offsets() const { return product_ == "PostgreSQL"; }

  /// Of the last call on a handle.
  SqlError error(SQLSMALLINT type, SQLHANDLE handle) const;

 private:
  Handle<SQL_HANDLE_ENV> environment_;
  Handle<SQL_HANDLE_DBC> connection_;
  /// The kind of database, as it names itself.
  std::string product_;
};

}  // namespace levity::database::odbc
