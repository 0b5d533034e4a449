#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "engine/support/clock.hpp"

struct sqlite3;
struct sqlite3_stmt;

/// A thin layer over SQLite's C API. Every failure throws TryLater with SQLite's fixed wording.
namespace levity::sqlite {

struct Blob {
  std::string_view bytes;
};

/// One execution of a statement. What is bound must outlive it.
class Query {
 public:
  explicit Query(sqlite3_stmt* statement) : statement_(statement) {}
  Query(Query&& other) noexcept : statement_(std::exchange(other.statement_, nullptr)), bound_(other.bound_) {}
  Query& operator=(Query&&) = delete;
  ~Query();

  void bind(std::integral auto number) { bind_integer(static_cast<std::int64_t>(number)); }
  void bind(Time time) { bind_integer(time.time_since_epoch().count()); }
  void bind(std::string_view text);
  void bind(Blob blob);
  template <typename Type>
  void bind(const std::optional<Type>& value) {
    if (value) {
      bind(*value);
    } else {
      bind_null();
    }
  }

  /// Steps to the next row, if there is one.
  bool next();

  bool is_null(int column) const;
  template <std::integral Type = std::int64_t>
  Type integer(int column) const {
    return static_cast<Type>(column_integer(column));
  }
  Time time(int column) const { return Time(Time::duration(column_integer(column))); }
  std::string text(int column) const;

 private:
  void bind_integer(std::int64_t number);
  void bind_null();
  std::int64_t column_integer(int column) const;

  sqlite3_stmt* statement_;
  int bound_ = 0;
};

/// A connection, for one thread at a time.
class Database {
 public:
  enum class Access : std::uint8_t { kRead, kWrite };

  Database(const std::filesystem::path& file, Access access);

  void script(const char* sql);

  /// `sql` must be a literal: statements are cached by its address.
  template <typename... Values>
  Query query(const char* sql, const Values&... values) {
    Query prepared(statement(sql));
    (prepared.bind(values), ...);
    return prepared;
  }

  template <typename... Values>
  void run(const char* sql, const Values&... values) {
    query(sql, values...).next();
  }

  /// The first column of the first row; 0 if that is null or there is none.
  template <typename... Values>
  std::int64_t number(const char* sql, const Values&... values) {
    Query rows = query(sql, values...);
    return rows.next() ? rows.integer(0) : 0;
  }

  /// Commits all that `work` writes, or none of it.
  template <typename Work>
  void transaction(Work work) {
    try {
      run("BEGIN IMMEDIATE");
      work();
      run("COMMIT");
    } catch (...) {
      roll_back();
      throw;
    }
  }

 private:
  sqlite3_stmt* statement(const char* sql);
  void roll_back() noexcept;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace levity::sqlite
