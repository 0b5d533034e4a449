#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "adapters/net/tls.hpp"
#include "engine/support/json.hpp"

namespace levity::database {

enum class Dialect : std::uint8_t { kSqlite, kPostgresql, kMariadb, kOdbc };

/// Where a database is, and how to log in. Any of it may be secret, so none of it goes into an error.
struct Location {
  /// Throws Fault. A relative path is read against `root`.
  static Location parse(std::string_view url, const std::filesystem::path& root);

  /// Of a parameter; empty if there is none. The last one of a name holds.
  std::string value(std::string_view name) const;

  Dialect dialect = Dialect::kSqlite;
  /// SQLite's file, or ODBC's connection string.
  std::string target = {};
  /// By libpq's names: `host`, `port`, `user`, `password` and `dbname`, and then the URL's own.
  TextPairs parameters = {};
  std::optional<net::TlsSettings> tls = {};
};

}  // namespace levity::database
