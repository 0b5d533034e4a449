#pragma once

#include <string>
#include <string_view>

#include "adapters/database/location.hpp"
#include "adapters/database/trouble.hpp"

namespace levity::database::postgresql {

/// For libpq. It is a URL with no white space, which is the one form that SOCI passes on unchanged.
std::string connection_string(const Location& location, Duration timeout);

/// libpq gives no code for a connection that could not be made, only text.
SqlError login_error(std::string_view text);

}  // namespace levity::database::postgresql
