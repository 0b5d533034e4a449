#include "adapters/database/mariadb/module/login.hpp"

#include <errmsg.h>
#include <fmt/format.h>
#include <mysqld_error.h>

#include <map>

#include "engine/support/text.hpp"

namespace levity::database::mariadb {
namespace {

/// MySQL's own numbers.
constexpr unsigned kCheckViolated = 3819;
constexpr unsigned kInvalidJson = 3140;
constexpr unsigned kIdleTooLong = 4031;

/// Those whose SQLSTATE says too little, or misleads.
Trouble trouble_of(unsigned number, const char* state) {
  using enum Trouble;
  static const std::map<unsigned, Trouble> troubles{{ER_DUP_ENTRY, kDuplicate},
                                                    {ER_DUP_ENTRY_WITH_KEY_NAME, kDuplicate},
                                                    {kCheckViolated, kConstraint},
                                                    {ER_NO_PARTITION_FOR_GIVEN_VALUE, kConstraint},
                                                    {ER_VIEW_CHECK_FAILED, kConstraint},
                                                    {WARN_DATA_TRUNCATED, kData},
                                                    {ER_TRUNCATED_WRONG_VALUE_FOR_FIELD, kData},
                                                    {ER_WRONG_VALUE_FOR_TYPE, kData},
                                                    {ER_INVALID_CHARACTER_STRING, kData},
                                                    {ER_CANT_AGGREGATE_2COLLATIONS, kData},
                                                    {kInvalidJson, kData},
                                                    {ER_SIGNAL_EXCEPTION, kRaised},
                                                    {CR_CONNECTION_ERROR, kConnection},
                                                    {CR_CONN_HOST_ERROR, kConnection},
                                                    {CR_UNKNOWN_HOST, kConnection},
                                                    {CR_SERVER_GONE_ERROR, kConnection},
                                                    {CR_SERVER_LOST, kConnection},
                                                    {ER_CONNECTION_KILLED, kConnection},
                                                    {kIdleTooLong, kConnection},
                                                    {CR_SSL_CONNECTION_ERROR, kTls},
                                                    {ER_BAD_DB_ERROR, kLogin},
                                                    {ER_DBACCESS_DENIED_ERROR, kLogin},
                                                    {ER_HOST_NOT_PRIVILEGED, kLogin},
                                                    {ER_LOCK_WAIT_TIMEOUT, kLocked},
                                                    {ER_OPTION_PREVENTS_STATEMENT, kReadOnly},
                                                    {ER_OPEN_AS_READONLY, kReadOnly},
                                                    {ER_READ_ONLY_MODE, kReadOnly},
                                                    {ER_DISK_FULL, kFull},
                                                    {ER_RECORD_FILE_FULL, kFull},
                                                    {ER_CON_COUNT_ERROR, kFull},
                                                    {ER_TABLEACCESS_DENIED_ERROR, kPermission},
                                                    {ER_COLUMNACCESS_DENIED_ERROR, kPermission},
                                                    {ER_PROCACCESS_DENIED_ERROR, kPermission},
                                                    {ER_SPECIFIC_ACCESS_DENIED_ERROR, kPermission},
                                                    {ER_NON_UNIQ_ERROR, kSchema},
                                                    {ER_OPERAND_COLUMNS, kSchema},
                                                    {ER_NO_DEFAULT_FOR_FIELD, kSchema}};
  const auto found = troubles.find(number);
  return found == troubles.end() ? trouble_of_state(state) : found->second;
}

SqlError error_of(unsigned number, const char* state, const char* text) {
  return SqlError::reported(trouble_of(number, state), fmt::format("error {}", number), text);
}

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

void set(MYSQL* handle, mysql_option option, const void* value) {
  if (value != nullptr && mysql_options(handle, option, value) != 0) {
    throw last_error(handle);
  }
}

void set_tls(MYSQL* handle, const net::TlsSettings& tls) {
  const my_bool yes = 1;
  const my_bool verify = tls.verify ? 1 : 0;
  set(handle, MYSQL_OPT_SSL_ENFORCE, &yes);
  set(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify);
  set(handle, MARIADB_OPT_TLS_VERSION, tls.min_version == "1.3" ? "TLSv1.3" : "TLSv1.2,TLSv1.3");
  set(handle, MYSQL_OPT_SSL_CA, or_null(tls.ca));
  set(handle, MYSQL_OPT_SSL_CERT, or_null(tls.certificate));
  set(handle, MYSQL_OPT_SSL_KEY, or_null(tls.key));
  set(handle, MARIADB_OPT_TLS_PASSPHRASE, or_null(tls.key_password));
}

}  // namespace

Handle log_in(const Location& location, Duration timeout) {
  [[maybe_unused]] static const int initialised = mysql_library_init(0, nullptr, nullptr);
  Handle handle(mysql_init(nullptr), mysql_close);
  if (!handle) {
    throw std::bad_alloc();
  }
  const auto seconds = static_cast<unsigned>(std::chrono::ceil<std::chrono::seconds>(timeout).count());
  const unsigned no = 0;
  const std::string socket = location.value("socket");
  const std::string host = socket.empty() ? location.value("host") : "";
  // The library would take `localhost` for its usual socket, whatever the port.
  const unsigned protocol = host.empty() ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
  set(handle.get(), MYSQL_OPT_PROTOCOL, &protocol);
  set(handle.get(), MYSQL_OPT_CONNECT_TIMEOUT, &seconds);
  set(handle.get(), MYSQL_OPT_LOCAL_INFILE, &no);
  set(handle.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
  if (location.tls) {
    set_tls(handle.get(), *location.tls);
  }
  const auto port = static_cast<unsigned>(parse_integer(location.value("port")).value_or(0));
  if (mysql_real_connect(handle.get(), or_null(host), or_null(location.value("user")),
                         or_null(location.value("password")), or_null(location.value("dbname")), port, or_null(socket),
                         CLIENT_FOUND_ROWS | CLIENT_MULTI_RESULTS) == nullptr) {
    throw last_error(handle.get());
  }
  // Unless it verifies, the library goes on in the clear with a server that has no TLS.
  if (location.tls && mysql_get_ssl_cipher(handle.get()) == nullptr) {
    throw SqlError::reported(Trouble::kTls, "", "");
  }
  return handle;
}

std::string ask(MYSQL* handle, const std::string& sql) {
  if (mysql_real_query(handle, sql.data(), sql.size()) != 0) {
    throw last_error(handle);
  }
  const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(mysql_store_result(handle), mysql_free_result);
  if (!result && mysql_errno(handle) != 0) {
    throw last_error(handle);
  }
  MYSQL_ROW row = result ? mysql_fetch_row(result.get()) : nullptr;
  return row == nullptr || row[0] == nullptr ? "" : row[0];
}

SqlError last_error(MYSQL* handle) {
  return error_of(mysql_errno(handle), mysql_sqlstate(handle), mysql_error(handle));
}

SqlError last_error(MYSQL_STMT* statement) {
  return error_of(mysql_stmt_errno(statement), mysql_stmt_sqlstate(statement), mysql_stmt_error(statement));
}

}  // namespace levity::database::mariadb
