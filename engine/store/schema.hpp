#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/store/database.hpp"
#include "engine/store/records.hpp"

namespace levity::sqlite {

/// Covers the database, the journal and the lane files.
constexpr int kFormatVersion = 1;
constexpr const char* kDatabaseFile = "store.db";

/// Throws Fault unless the database is a store that this build can read.
void check_format(Database& database);

/// Sets up the connection that writes, and the tables if there are none. Throws Fault if the store belongs to
/// another environment.
void prepare(Database& database, const std::optional<std::string>& environment);

std::string_view status_name(Status status);
Status status_named(std::string_view name);

}  // namespace levity::sqlite
