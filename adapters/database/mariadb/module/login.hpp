#pragma once

#include <mysql.h>

#include <memory>
#include <string>

#include "adapters/database/location.hpp"
#include "adapters/database/trouble.hpp"

/// SOCI's back end for MySQL is not used. It splices values into SQL, and it connects without checking the server's
/// certificate before its handle can be reached.
namespace levity::database::mariadb {

using Handle = std::unique_ptr<MYSQL, decltype(&mysql_close)>;

/// These throw SqlError.
Handle log_in(const Location& location, Duration timeout);
/// Runs SQL that has no parameters, and gives its first value if it has one.
std::string ask(MYSQL* handle, const std::string& sql);

SqlError last_error(MYSQL* handle);
SqlError last_error(MYSQL_STMT* statement);

}  // namespace levity::database::mariadb
