#include "adapters/database/odbc/module/link.hpp"

#include <array>
#include <cstdint>

#include "engine/support/bytes.hpp"

namespace levity::database::odbc {
namespace {

/// What SQL Server calls a repeated key, and an error that SQL has raised.
constexpr SQLINTEGER kRepeatedKey = 2627;
constexpr SQLINTEGER kRepeatedInIndex = 2601;
constexpr SQLINTEGER kFirstRaised = 50'000;

struct Diagnosis {
  std::string state;
  SQLINTEGER number = 0;
  std::string text;
};

Diagnosis diagnose(SQLSMALLINT type, SQLHANDLE handle) {
  std::array<SQLCHAR, SQL_SQLSTATE_SIZE + 1> state{};
  std::array<SQLCHAR, kKiB> text{};
  SQLINTEGER number = 0;
  SQLSMALLINT length = 0;
  SQLGetDiagRec(type, handle, 1, state.data(), &number, text.data(), text.size() - 1, &length);
  return {reinterpret_cast<const char*>(state.data()), number, reinterpret_cast<const char*>(text.data())};
}

Trouble trouble_of(const Diagnosis& found, const std::string& product) {
  if (product == "SQLite" && found.state == "HY000") {
    return trouble_of_sqlite(found.number);
  }
  const bool sql_server = product == "Microsoft SQL Server";
  if (sql_server && (found.number == kRepeatedKey || found.number == kRepeatedInIndex)) {
    return Trouble::kDuplicate;
  }
  return sql_server && found.number >= kFirstRaised ? Trouble::kRaised : trouble_of_state(found.state);
}

/// A driver's text can quote the connection string, so it is left out.
SqlError login_error(const Diagnosis& found) {
  if (found.state.starts_with("IM") || found.state == "01000") {
    return {Trouble::kConnection, "ODBC cannot find or load the data source or its driver"};
  }
  return SqlError::reported(found.state.starts_with("28") ? Trouble::kLogin : Trouble::kConnection,
                            "SQLSTATE " + found.state, "");
}

template <SQLSMALLINT kType>
Handle<kType> allocate(SQLHANDLE parent) {
  SQLHANDLE handle = nullptr;
  if (!SQL_SUCCEEDED(SQLAllocHandle(kType, parent, &handle))) {
    throw SqlError(Trouble::kConnection, "ODBC gives no handle");
  }
  return Handle<kType>(handle);
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): ODBC takes numbers in this way.
SQLPOINTER attribute(std::uintptr_t number) { return reinterpret_cast<SQLPOINTER>(number); }

}  // namespace

Link::Link(const std::string& target, Duration timeout) : environment_(allocate<SQL_HANDLE_ENV>(nullptr)) {
  SQLSetEnvAttr(environment_.get(), SQL_ATTR_ODBC_VERSION, attribute(SQL_OV_ODBC3), 0);
  connection_ = allocate<SQL_HANDLE_DBC>(environment_.get());
  SQLHDBC handle = connection_.get();
  SQLSetConnectAttr(handle, SQL_ATTR_LOGIN_TIMEOUT, attribute(std::chrono::ceil<std::chrono::seconds>(timeout).count()),
                    0);
  if (!SQL_SUCCEEDED(SQLDriverConnect(handle, nullptr, reinterpret_cast<SQLCHAR*>(const_cast<char*>(target.c_str())),
                                      SQL_NTS, nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT))) {
    throw login_error(diagnose(SQL_HANDLE_DBC, handle));
  }
  std::array<char, kKiB> product{};
  SQLGetInfo(handle, SQL_DBMS_NAME, product.data(), product.size() - 1, nullptr);
  product_ = product.data();
  if (!SQL_SUCCEEDED(SQLSetConnectAttr(handle, SQL_ATTR_AUTOCOMMIT, attribute(SQL_AUTOCOMMIT_OFF), 0))) {
    SQLDisconnect(handle);
    throw SqlError(Trouble::kOther, "the ODBC driver has no transactions");
  }
}

Link::~Link() {
  SQLEndTran(SQL_HANDLE_DBC, connection_.get(), SQL_ROLLBACK);
  SQLDisconnect(connection_.get());
}

void Link::commit() {
  if (!SQL_SUCCEEDED(SQLEndTran(SQL_HANDLE_DBC, connection_.get(), SQL_COMMIT))) {
    throw error(SQL_HANDLE_DBC, connection_.get());
  }
}

Handle<SQL_HANDLE_STMT> Link::new_statement() { return allocate<SQL_HANDLE_STMT>(connection_.get()); }

SqlError Link::error(SQLSMALLINT type, SQLHANDLE handle) const {
  const Diagnosis found = diagnose(type, handle);
  return SqlError::reported(trouble_of(found, product_), "SQLSTATE " + found.state, found.text);
}

}  // namespace levity::database::odbc
