#include "engine/store/database.hpp"

#include <sqlite3.h>

#include "engine/fault.hpp"

namespace levity::sqlite {
namespace {

void check(int result) {
  if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE) {
    throw TryLater(std::string("SQLite: ") + sqlite3_errstr(result));
  }
}

/// SQLite takes a null pointer for NULL, even with no length.
const char* never_null(std::string_view text) { return text.empty() ? "" : text.data(); }

}  // namespace

Query::~Query() { sqlite3_reset(statement_); }

void Query::bind_integer(std::int64_t number) { check(sqlite3_bind_int64(statement_, ++bound_, number)); }
void Query::bind_null() { check(sqlite3_bind_null(statement_, ++bound_)); }

void Query::bind(std::string_view text) {
  check(sqlite3_bind_text64(statement_, ++bound_, never_null(text), text.size(), SQLITE_STATIC, SQLITE_UTF8));
}

void Query::bind(Blob blob) {
  check(sqlite3_bind_blob64(statement_, ++bound_, never_null(blob.bytes), blob.bytes.size(), SQLITE_STATIC));
}

bool Query::next() {
  const int result = sqlite3_step(statement_);
  check(result);
  return result == SQLITE_ROW;
}

bool Query::is_null(int column) const { return sqlite3_column_type(statement_, column) == SQLITE_NULL; }
std::int64_t Query::column_integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string Query::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  if (bytes == nullptr) {
    check(sqlite3_errcode(sqlite3_db_handle(statement_)));  // Null is also what running out of memory gives.
    return {};
  }
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(const std::filesystem::path& file, Access access) : connection_(nullptr, sqlite3_close) {
  constexpr int kBusyMilliseconds = 5000;
  const int flags = access == Access::kRead ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
  sqlite3* opened = nullptr;
  const int result =
      sqlite3_open_v2(std::filesystem::absolute(file).c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  check(result);
  sqlite3_busy_timeout(opened, kBusyMilliseconds);
}

void Database::script(const char* sql) { check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr)); }

sqlite3_stmt* Database::statement(const char* sql) {
  auto& cached = statements_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
  if (!cached) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v3(connection_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared, nullptr));
    cached.reset(prepared);
  }
  return cached.get();
}

void Database::roll_back() noexcept {
  if (sqlite3_get_autocommit(connection_.get()) == 0) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

}  // namespace levity::sqlite
