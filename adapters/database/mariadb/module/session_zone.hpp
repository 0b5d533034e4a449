#pragma once

#include <string>

#include "adapters/database/field.hpp"
#include "adapters/database/mariadb/module/login.hpp"

namespace levity::database::mariadb {

/// MariaDB takes no offset with a time, and reads one for a TIMESTAMP column in the session's zone. Where the server's
/// own zone would make another instant of it, the session has the time's offset for that statement.
class SessionZone {
 public:
  /// Before each statement. Of several times, the latest decides. Throws SqlError.
  void suit(MYSQL* handle, const Fields& values);

 private:
  /// The offset that the time needs, or nothing if the server's zone will do.
  std::string needed_by(MYSQL* handle, const Field& time);

  std::string offset_;
  /// Times mostly come in order, so the server is asked about each minute once.
  std::string last_asked_;
  std::string last_needed_;
};

}  // namespace levity::database::mariadb
