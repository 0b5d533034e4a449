#include "adapters/database/session.hpp"

#include <fmt/format.h>
#include <soci/postgresql/soci-postgresql.h>
#include <soci/session.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <deque>
#include <map>

#include "adapters/database/postgresql/module/login.hpp"
#include "adapters/database/socket_copy.hpp"
#include "engine/support/text.hpp"

namespace levity::database::postgresql {
namespace {

using Kind = Field::Kind;
using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

constexpr std::size_t kStateLength = 5;
/// What libpq advises for the text of an error in cancelling.
constexpr std::size_t kErrorRoom = 256;

/// From pg_type.dat. These numbers never change.
constexpr Oid kBool = 16;
constexpr Oid kBytea = 17;
constexpr Oid kRefcursor = 1790;
constexpr Oid kFirstUserType = 16384;

Kind kind_of(Oid type) {
  static const std::map<Oid, Kind> kinds{{kBool, Kind::kBoolean},
                                         {kBytea, Kind::kBinary},
                                         {20 /* int8 */, Kind::kNumber},
                                         {21 /* int2 */, Kind::kNumber},
                                         {23 /* int4 */, Kind::kNumber},
                                         {1700 /* numeric */, Kind::kNumber},
                                         {700 /* float4 */, Kind::kFloat},
                                         {701 /* float8 */, Kind::kFloat},
                                         {1114 /* timestamp */, Kind::kTime},
                                         {1184 /* timestamptz */, Kind::kTime},
                                         {114 /* json */, Kind::kJson},
                                         {3802 /* jsonb */, Kind::kJson}};
  const auto found = kinds.find(type);
  return found == kinds.end() ? Kind::kText : found->second;
}

/// Values are read as text, so their spelling must be known. A commit counts only once it is on disk.
constexpr const char* kSettings =
    "set datestyle = iso; set bytea_output = hex; set standard_conforming_strings = on;"
    "select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'";

Field read(const PGresult* result, int column) {
  if (PQgetisnull(result, 0, column) != 0) {
    return {};
  }
  const std::string_view text(PQgetvalue(result, 0, column), PQgetlength(result, 0, column));
  const Kind kind = kind_of(PQftype(result, column));
  if (kind == Kind::kBinary) {
    std::optional<std::string> bytes = text.starts_with("\\x") ? from_hex(text.substr(2)) : std::nullopt;
    if (!bytes) {
      throw SqlError(Trouble::kOther, "the SQL has changed bytea_output, which must stay hex");
    }
    return {kind, std::move(*bytes)};
  }
  if (kind == Kind::kBoolean) {
    return {kind, text == "t" ? "true" : "false"};
  }
  return {kind, std::string(text)};
}

/// Whatever goes to a bytea goes as bytes, since as text its backslashes would be escapes. A user's type may be a
/// domain over bytea.
bool goes_as_bytes(const Field& value, Oid type) {
  return type == kBytea || (type >= kFirstUserType && value.kind == Kind::kBinary);
}

Count count_of(PGresult* result) { return parse_integer(PQcmdTuples(result)).value_or(0); }

class PostgresqlSession final : public Session {
 public:
  explicit PostgresqlSession(const std::string& target)
      : session_(soci::postgresql, target),
        handle_(static_cast<soci::postgresql_session_backend*>(session_.get_backend())->conn_),
        socket_(PQsocket(handle_)),
        cancel_(PQgetCancel(handle_), PQfreeCancel) {
    // A notice can quote a value, and libpq would print it.
    PQsetNoticeProcessor(handle_, [](void* /*context*/, const char* /*notice*/) {}, nullptr);
    checked(PQexec(handle_, kSettings));
  }

  void begin() override { through_soci(&soci::session::begin); }
  void commit() override { through_soci(&soci::session::commit); }

  void start(const Call& call) override {
    send(call, prepare(call.statement->sql));
    PQsetSingleRowMode(handle_);
    columns_ = nullptr;
    named_ = false;
  }

  std::optional<Row> next() override {
    while (true) {
      PGresult* raw = PQgetResult(handle_);
      if (raw == nullptr && cursors_.empty()) {
        return std::nullopt;
      }
      if (raw == nullptr) {
        fetch_cursor();
      } else if (std::optional<Row> row = take(checked(raw).get())) {
        return row;
      }
    }
  }

  /// A statement is prepared only when those before it have run, because it may name what they create.
  void execute(std::span<const Call> calls, std::vector<Count>& counts) override {
    while (!calls.empty()) {
      prepare(calls.front().statement->sql);
      std::size_t ready = 1;
      while (ready < calls.size() && prepared_.contains(calls[ready].statement->sql) && is_sendable(calls[ready])) {
        ++ready;
      }
      pipeline(calls.first(ready), counts);
      calls = calls.subspan(ready);
    }
  }

  void interrupt() override {
    socket_.shut();
    std::array<char, kErrorRoom> ignored{};
    PQcancel(cancel_.get(), ignored.data(), ignored.size());
  }

 private:
  struct Prepared {
    std::string name;
    /// Of its parameters, as the server has worked them out.
    std::vector<Oid> types = {};
  };

  [[noreturn]] void fail(const std::string& state, std::string_view text) const {
    if (state.size() != kStateLength || !std::ranges::all_of(state, is_word)) {
      throw SqlError::reported(Trouble::kConnection, "", text);
    }
    throw SqlError::reported(trouble_of_state(state), "SQLSTATE " + state, text);
  }

  void check(int succeeded) const {
    if (succeeded == 0) {
      fail("", PQerrorMessage(handle_));
    }
  }

  Result checked(PGresult* raw) const {
    Result result(raw, PQclear);
    check(raw == nullptr ? 0 : 1);
    const ExecStatusType status = PQresultStatus(raw);
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) {
      throw SqlError(Trouble::kSchema, "the SQL cannot copy to or from the client");
    }
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK && status != PGRES_SINGLE_TUPLE &&
        status != PGRES_PIPELINE_SYNC) {
      const char* state = PQresultErrorField(raw, PG_DIAG_SQLSTATE);
      fail(state == nullptr ? "" : state, PQresultErrorMessage(raw));
    }
    return result;
  }

  void through_soci(void (soci::session::*action)()) {
    try {
      (session_.*action)();
    } catch (const soci::postgresql_soci_error& error) {
      fail(error.sqlstate(), error.what());
    }
  }

  const Prepared& prepare(const std::string& sql) {
    if (const auto found = prepared_.find(sql); found != prepared_.end()) {
      return found->second;
    }
    Prepared prepared{fmt::format("levity_{:x}", std::hash<std::string>()(sql))};
    checked(PQprepare(handle_, prepared.name.c_str(), sql.c_str(), 0, nullptr));
    const Result described = checked(PQdescribePrepared(handle_, prepared.name.c_str()));
    for (int place = 0; place < PQnparams(described.get()); ++place) {
      prepared.types.push_back(PQparamtype(described.get(), place));
    }
    return prepared_.emplace(sql, std::move(prepared)).first->second;
  }

  /// libpq would end text at its first NUL.
  bool is_sendable(const Call& call) const {
    const std::vector<Oid>& types = prepared_.at(call.statement->sql).types;
    for (std::size_t i = 0; i < call.values.size(); ++i) {
      if (!goes_as_bytes(call.values[i], types.at(i)) && call.values[i].text.find('\0') != std::string::npos) {
        return false;
      }
    }
    return true;
  }

  void send(const Call& call, const Prepared& prepared) {
    if (!is_sendable(call)) {
      throw SqlError(Trouble::kData, "a value holds a NUL character, which PostgreSQL takes only as bytea");
    }
    std::vector<const char*> values;
    std::vector<int> lengths;
    std::vector<int> binary;
    for (const Field& value : call.values) {
      binary.push_back(goes_as_bytes(value, prepared.types[values.size()]) ? 1 : 0);
      lengths.push_back(static_cast<int>(value.text.size()));
      values.push_back(value.kind == Kind::kNull ? nullptr : value.text.c_str());
    }
    check(PQsendQueryPrepared(handle_, prepared.name.c_str(), static_cast<int>(values.size()), values.data(),
                              lengths.data(), binary.data(), 0));
  }

  /// libpq reads while it waits to write, so a long pipeline cannot jam.
  void pipeline(std::span<const Call> calls, std::vector<Count>& counts) {
    check(PQenterPipelineMode(handle_));
    for (const Call& call : calls) {
      send(call, prepared_.at(call.statement->sql));
    }
    check(PQpipelineSync(handle_));
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const Count count = count_of(checked(PQgetResult(handle_)).get());
      while (PGresult* more = PQgetResult(handle_)) {
        checked(more);
      }
      counts.push_back(count);
    }
    checked(PQgetResult(handle_));
    check(PQexitPipelineMode(handle_));
  }

  /// Returns whether the result has cursors. Its rows then stand for theirs.
  bool note_cursors(const PGresult* result) {
    bool any = false;
    for (int column = 0; column < PQnfields(result); ++column) {
      const bool cursor = PQftype(result, column) == kRefcursor;
      any = any || cursor;
      if (cursor && PQntuples(result) > 0 && PQgetisnull(result, 0, column) == 0) {
        cursors_.emplace_back(PQgetvalue(result, 0, column));
      }
    }
    return any;
  }

  void fetch_cursor() {
    const std::string sql = "fetch all from \"" + boost::replace_all_copy(cursors_.front(), "\"", "\"\"") + '"';
    cursors_.pop_front();
    check(PQsendQuery(handle_, sql.c_str()));
    PQsetSingleRowMode(handle_);
    named_ = false;
  }

  std::optional<Row> take(PGresult* result) {
    const int width = PQnfields(result);
    changed_ = count_of(result);
    if (width == 0 || note_cursors(result)) {
      return std::nullopt;
    }
    if (!std::exchange(named_, true)) {
      columns_ = columns_named(width, [&](std::size_t column) { return PQfname(result, static_cast<int>(column)); });
    }
    if (PQntuples(result) == 0) {
      return std::nullopt;
    }
    Row row{columns_};
    for (int column = 0; column < width; ++column) {
      row.fields.push_back(read(result, column));
    }
    return row;
  }

  soci::session session_;
  PGconn* handle_;
  SocketCopy socket_;
  std::unique_ptr<PGcancel, decltype(&PQfreeCancel)> cancel_;
  std::map<std::string, Prepared> prepared_;
  std::deque<std::string> cursors_;
  /// Whether the columns are those of the result in hand.
  bool named_ = false;
};

std::unique_ptr<Session> connect(const Location& location, Duration timeout) {
  try {
    return std::make_unique<PostgresqlSession>(connection_string(location, timeout));
  } catch (const soci::soci_error& error) {
    throw login_error(error.what());
  }
}

}  // namespace
}  // namespace levity::database::postgresql

extern "C" const void* levity_module() {
  static constexpr levity::database::Backend kBackend{levity::database::postgresql::connect};
  return &kBackend;
}
