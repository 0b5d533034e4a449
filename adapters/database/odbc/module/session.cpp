#include "adapters/database/session.hpp"

#include <array>
#include <atomic>
#include <map>

#include "adapters/database/odbc/module/link.hpp"
#include "engine/support/bytes.hpp"
#include "engine/support/text.hpp"

namespace levity::database::odbc {
namespace {

using Kind = Field::Kind;

/// Past this, SQL Server wants a value declared as long.
constexpr std::size_t kLongValue = 4000;
constexpr std::size_t kChunk = 16 * kKiB;

Kind kind_of(SQLSMALLINT type) {
  static const std::map<SQLSMALLINT, Kind> kinds{
      {SQL_BIT, Kind::kBoolean},          {SQL_TINYINT, Kind::kNumber},     {SQL_SMALLINT, Kind::kNumber},
      {SQL_INTEGER, Kind::kNumber},       {SQL_BIGINT, Kind::kNumber},      {SQL_NUMERIC, Kind::kNumber},
      {SQL_DECIMAL, Kind::kNumber},       {SQL_REAL, Kind::kFloat},         {SQL_FLOAT, Kind::kFloat},
      {SQL_DOUBLE, Kind::kFloat},         {SQL_BINARY, Kind::kBinary},      {SQL_VARBINARY, Kind::kBinary},
      {SQL_LONGVARBINARY, Kind::kBinary}, {SQL_TYPE_TIMESTAMP, Kind::kTime}};
  const auto found = kinds.find(type);
  return found == kinds.end() ? Kind::kText : found->second;
}

class OdbcSession final : public Session {
 public:
  OdbcSession(const Location& location, Duration timeout) : link_(location.target, timeout) {}

  /// With autocommit off, each commit begins the next transaction.
  void begin() override {}

  void commit() override { link_.commit(); }

  void start(const Call& call) override {
    prepare(call.statement->sql);
    lengths_.assign(call.values.size(), SQL_NULL_DATA);
    for (std::size_t index = 0; index < call.values.size(); ++index) {
      bind(index, call.values[index]);
    }
    columns_ = nullptr;
    changed_ = 0;
    succeeded(SQLExecute(current_));
    open_result();
  }

  std::optional<Row> next() override {
    while (kinds_.empty() || !succeeded(SQLFetch(current_))) {
      if (!succeeded(SQLMoreResults(current_))) {
        succeeded(SQLFreeStmt(current_, SQL_CLOSE));
        return std::nullopt;
      }
      open_result();
    }
    Row row{columns_};
    for (const Kind kind : kinds_) {
      row.fields.push_back(read(static_cast<SQLUSMALLINT>(row.fields.size() + 1), kind));
    }
    return row;
  }

  void interrupt() override {
    interrupted_ = true;
    if (SQLHSTMT statement = current_) {
      SQLCancel(statement);
    }
  }

 private:
  /// Returns false for "no data".
  bool succeeded(SQLRETURN result) const {
    if (interrupted_) {
      throw SqlError::reported(Trouble::kTimeout, "", "");
    }
    if (result != SQL_NO_DATA && !SQL_SUCCEEDED(result)) {
      throw link_.error(SQL_HANDLE_STMT, current_);
    }
    return result != SQL_NO_DATA;
  }

  void prepare(const std::string& sql) {
    if (prepared_.contains(sql)) {
      current_ = prepared_.at(sql).get();
      return;
    }
    SQLHSTMT statement = prepared_.emplace(sql, link_.new_statement()).first->second.get();
    current_ = statement;
    succeeded(SQLPrepare(statement, reinterpret_cast<SQLCHAR*>(const_cast<char*>(sql.c_str())), SQL_NTS));
  }

  /// All but bytes go as text, which the database converts. It is declared wide, so that no code page narrows it.
  void bind(std::size_t index, const Field& value) {
    const bool binary = value.kind == Kind::kBinary;
    std::string_view text = link_.takes_offsets() ? std::string_view(value.text) : value.without_offset();
    if (value.kind == Kind::kBoolean) {
      text = text == "true" ? "1" : "0";
    }
    if (!binary && text.find('\0') != std::string_view::npos) {
      throw SqlError(Trouble::kData, "text holds a NUL character, where a driver could cut it short");
    }
    if (value.kind != Kind::kNull) {
      lengths_[index] = std::ssize(text);
    }
    const bool is_long = text.size() > kLongValue;
    const SQLSMALLINT as_bytes = is_long ? SQL_LONGVARBINARY : SQL_VARBINARY;
    const SQLSMALLINT as_text = is_long ? SQL_WLONGVARCHAR : SQL_WVARCHAR;
    succeeded(SQLBindParameter(current_, static_cast<SQLUSMALLINT>(index + 1), SQL_PARAM_INPUT,
                               binary ? SQL_C_BINARY : SQL_C_CHAR, binary ? as_bytes : as_text,
                               std::max(text.size(), kLongValue), 0, const_cast<char*>(text.data()), std::ssize(text),
                               &lengths_[index]));
  }

  std::string describe(std::size_t index) {
    std::array<SQLCHAR, kKiB> name{};
    SQLSMALLINT type = 0;
    succeeded(SQLDescribeCol(current_, static_cast<SQLUSMALLINT>(index + 1), name.data(), name.size(), nullptr, &type,
                             nullptr, nullptr, nullptr));
    kinds_.push_back(kind_of(type));
    return reinterpret_cast<const char*>(name.data());
  }

  void open_result() {
    SQLLEN changed = 0;
    SQLSMALLINT width = 0;
    succeeded(SQLRowCount(current_, &changed));
    succeeded(SQLNumResultCols(current_, &width));
    // A driver that does not count gives -1, which must not pass for none.
    changed_ += changed < 0 ? 1 : changed;
    kinds_.clear();
    if (width > 0) {
      columns_ = columns_named(width, [this](std::size_t index) { return describe(index); });
    }
  }

  Field read(SQLUSMALLINT column, Kind kind) {
    const bool binary = kind == Kind::kBinary;
    const SQLLEN room = std::ssize(chunk_) - (binary ? 0 : 1);
    Field field{kind};
    SQLLEN left = SQL_NO_TOTAL;
    while ((left == SQL_NO_TOTAL || left > room) &&
           succeeded(SQLGetData(current_, column, binary ? SQL_C_BINARY : SQL_C_CHAR, chunk_.data(), std::ssize(chunk_),
                                &left))) {
      if (left == SQL_NULL_DATA) {
        return {};
      }
      // A driver may end a chunk of text early, between characters.
      const bool partial = left == SQL_NO_TOTAL || left > room;
      const std::string_view piece(chunk_.data(), partial ? room : left);
      field.text += partial && !binary ? piece.substr(0, piece.find_last_not_of('\0') + 1) : piece;
    }
    if (kind == Kind::kBoolean) {
      field.text = field.text == "0" || ascii_lower(field.text).starts_with('f') ? "false" : "true";
    }
    return field;
  }

  Link link_;
  std::map<std::string, Handle<SQL_HANDLE_STMT>> prepared_;
  std::atomic<SQLHSTMT> current_ = nullptr;
  std::atomic<bool> interrupted_ = false;
  std::vector<SQLLEN> lengths_;
  /// Of the result in hand.
  std::vector<Kind> kinds_;
  std::array<char, kChunk> chunk_{};
};

std::unique_ptr<Session> connect(const Location& location, Duration timeout) {
  return std::make_unique<OdbcSession>(location, timeout);
}

}  // namespace
}  // namespace levity::database::odbc

extern "C" const void* levity_module() {
  static constexpr levity::database::Backend kBackend{levity::database::odbc::connect};
  return &kBackend;
}
