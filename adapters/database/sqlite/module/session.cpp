#include "adapters/database/session.hpp"

#include <fmt/format.h>
#include <soci/session.h>
#include <soci/sqlite3/soci-sqlite3.h>

#include <atomic>
#include <charconv>
#include <map>
#include <thread>

#include "engine/support/text.hpp"

namespace levity::database {
namespace {

using namespace sqlite_api;
using Kind = Field::Kind;

constexpr Duration kPauseForLock{2};
constexpr int kInstructionsBetweenLooks = 10'000;

class SqliteSession final : public Session {
 public:
  explicit SqliteSession(const Location& location)
      : session_(soci::sqlite3, fmt::format("dbname=\"{}\"", location.target)),
        handle_(static_cast<soci::sqlite3_session_backend*>(session_.get_backend())->conn_) {
    sqlite3_extended_result_codes(handle_, 1);
    sqlite3_busy_handler(handle_, wait_for_lock, this);
    sqlite3_progress_handler(handle_, kInstructionsBetweenLooks, is_interrupted, this);
  }

  void begin() override {
    if (prepared_.empty()) {
      // Only EXTRA syncs the deletion of a journal, which is what commits.
      check(sqlite3_exec(handle_, "pragma synchronous = extra; pragma foreign_keys = on", nullptr, nullptr, nullptr));
    }
    through_soci(&soci::session::begin);
  }
  void commit() override { through_soci(&soci::session::commit); }

  void start(const Call& call) override {
    current_ = prepare(call.statement->sql);
    if (static_cast<std::size_t>(sqlite3_bind_parameter_count(current_)) != call.values.size()) {
      throw SqlError(Trouble::kSchema, "a parameter is written as `:name`");
    }
    int place = 0;
    for (const Field& value : call.values) {
      check(bind(++place, value));
    }
    columns_ = nullptr;
    changes_before_ = sqlite3_total_changes64(handle_);
  }

  std::optional<Row> next() override {
    const int result = sqlite3_step(current_);
    if (result != SQLITE_ROW && result != SQLITE_DONE) {
      fail_step(result);
    }
    const int width = sqlite3_column_count(current_);
    if (!columns_ && width > 0) {
      columns_ = columns_named(
          width, [this](std::size_t column) { return sqlite3_column_name(current_, static_cast<int>(column)); });
    }
    if (result == SQLITE_DONE) {
      changed_ = sqlite3_total_changes64(handle_) - changes_before_;
      sqlite3_reset(current_);
      sqlite3_clear_bindings(current_);
      return std::nullopt;
    }
    Row row{columns_};
    for (int column = 0; column < width; ++column) {
      row.fields.push_back(read(column));
    }
    return row;
  }

  void interrupt() override { interrupted_ = true; }

 private:
  using Prepared = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

  static int is_interrupted(void* self) { return static_cast<SqliteSession*>(self)->interrupted_ ? 1 : 0; }
  static int wait_for_lock(void* self, int /*tries*/) {
    std::this_thread::sleep_for(kPauseForLock);
    return 1 - is_interrupted(self);
  }

  void through_soci(void (soci::session::*action)()) {
    try {
      (session_.*action)();
    } catch (const soci::sqlite3_soci_error& error) {
      check(error.result());
    }
  }

  [[noreturn]] static void fail(Trouble trouble, int result, const std::string& text) {
    throw SqlError::reported(trouble, fmt::format("SQLite's code {}", result), text);
  }

  /// The code of bad SQL is also that of a function which refuses its argument.
  [[noreturn]] void fail_step(int result) const {
    const std::string text = sqlite3_errmsg(handle_);
    sqlite3_stmt* again = nullptr;
    const bool by_value =
        result == SQLITE_ERROR && sqlite3_prepare_v2(handle_, sqlite3_sql(current_), -1, &again, nullptr) == SQLITE_OK;
    sqlite3_finalize(again);
    fail(by_value ? Trouble::kData : trouble_of_sqlite(result), result, text);
  }

  void check(int result) const {
    if (result != SQLITE_OK) {
      fail(trouble_of_sqlite(result), result, sqlite3_errmsg(handle_));
    }
  }

  sqlite3_stmt* prepare(const std::string& sql) {
    if (!prepared_.contains(sql)) {
      sqlite3_stmt* statement = nullptr;
      check(sqlite3_prepare_v2(handle_, sql.c_str(), -1, &statement, nullptr));
      prepared_.emplace(sql, Prepared(statement, sqlite3_finalize));
    }
    return prepared_.at(sql).get();
  }

  /// A decimal goes as text, so that only the column's own type can round it.
  int bind(int place, const Field& value) {
    const std::string& text = value.text;
    if (value.kind == Kind::kNull) {
      return sqlite3_bind_null(current_, place);
    }
    if (value.kind == Kind::kBinary) {
      return sqlite3_bind_blob64(current_, place, text.data(), text.size(), nullptr);
    }
    if (value.kind == Kind::kBoolean) {
      return sqlite3_bind_int(current_, place, text == "true" ? 1 : 0);
    }
    if (value.kind == Kind::kFloat) {
      double number = 0;
      std::from_chars(text.data(), text.data() + text.size(), number);
      return sqlite3_bind_double(current_, place, number);
    }
    if (const auto whole = value.kind == Kind::kNumber ? parse_integer(text) : std::nullopt) {
      return sqlite3_bind_int64(current_, place, *whole);
    }
    return sqlite3_bind_text64(current_, place, text.data(), text.size(), nullptr, SQLITE_UTF8);
  }

  std::string bytes_at(const void* start, int column) const {
    return start == nullptr ? "" : std::string(static_cast<const char*>(start), sqlite3_column_bytes(current_, column));
  }

  Field read(int column) const {
    switch (sqlite3_column_type(current_, column)) {
      case SQLITE_NULL:
        return {};
      case SQLITE_INTEGER:
        return {Kind::kNumber, std::to_string(sqlite3_column_int64(current_, column))};
      case SQLITE_FLOAT:
        return {Kind::kFloat, fmt::format("{}", sqlite3_column_double(current_, column))};
      case SQLITE_BLOB:
        return {Kind::kBinary, bytes_at(sqlite3_column_blob(current_, column), column)};
      default:
        return {Kind::kText, bytes_at(sqlite3_column_text(current_, column), column)};
    }
  }

  std::atomic<bool> interrupted_ = false;
  soci::session session_;
  sqlite_api::sqlite3* handle_;
  std::map<std::string, Prepared> prepared_;
  sqlite3_stmt* current_ = nullptr;
  Count changes_before_ = 0;
};

std::unique_ptr<Session> connect(const Location& location, Duration /*timeout*/) {
  try {
    return std::make_unique<SqliteSession>(location);
  } catch (const soci::soci_error& error) {
    throw SqlError(Trouble::kConnection, "the database's file cannot be opened; check its folder and permissions",
                   error.what());
  }
}

}  // namespace
}  // namespace levity::database

extern "C" const void* levity_module() {
  static constexpr levity::database::Backend kBackend{levity::database::connect};
  return &kBackend;
}
