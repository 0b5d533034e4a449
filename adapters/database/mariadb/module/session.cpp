#include "adapters/database/session.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cstring>
#include <map>

#include "adapters/database/mariadb/module/login.hpp"
#include "adapters/database/mariadb/module/session_zone.hpp"
#include "adapters/database/socket_copy.hpp"
#include "engine/support/text.hpp"

namespace levity::database::mariadb {
namespace {

using Kind = Field::Kind;

constexpr unsigned kBinaryCharset = 63;
/// The server cuts a longer decimal short.
constexpr std::size_t kMostDigits = 30;
/// What a packet needs for each value, beside its bytes.
constexpr std::size_t kRoomPerValue = 32;

/// Otherwise the server cuts a value to fit its column, or takes empty text for NULL.
constexpr const char* kSettings =
    "set names utf8mb4, sql_mode = concat_ws(',', nullif(replace(@@sql_mode, 'EMPTY_STRING_IS_NULL', "
    "'STRICT_ALL_TABLES'), ''), 'STRICT_ALL_TABLES'), autocommit = 0";

/// Where one value of a call or a row lies.
struct Slot {
  /// Room for any number or time. Longer text is fetched by itself.
  alignas(double) std::array<char, 128> bytes{};
  unsigned long length = 0;
  my_bool is_null = 0;

  template <typename Number>
  Number as() const {
    Number number{};
    std::memcpy(&number, bytes.data(), sizeof(number));
    return number;
  }
  template <typename Number>
  MYSQL_BIND hold(enum_field_types type, Number number) {
    std::memcpy(bytes.data(), &number, sizeof(number));
    MYSQL_BIND bind{};
    bind.buffer_type = type;
    bind.buffer = bytes.data();
    return bind;
  }
};

MYSQL_BIND bind_of(const Field& value, Slot& slot) {
  const std::string_view text = value.without_offset();
  if (value.kind == Kind::kNull) {
    return slot.hold(MYSQL_TYPE_NULL, 0);
  }
  if (value.kind == Kind::kBoolean) {
    return slot.hold(MYSQL_TYPE_LONGLONG, std::int64_t{text == "true" ? 1 : 0});
  }
  if (value.kind == Kind::kFloat) {
    double number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return slot.hold(MYSQL_TYPE_DOUBLE, number);
  }
  const bool number = value.kind == Kind::kNumber;
  if (const auto whole = number ? parse_integer(text) : std::nullopt) {
    return slot.hold(MYSQL_TYPE_LONGLONG, *whole);
  }
  MYSQL_BIND bind{};
  bind.buffer_type = value.kind == Kind::kBinary ? MYSQL_TYPE_BLOB : MYSQL_TYPE_STRING;
  if (number && text.size() <= kMostDigits && text.find_first_of("eE") == std::string::npos) {
    bind.buffer_type = MYSQL_TYPE_NEWDECIMAL;
  }
  bind.buffer = const_cast<char*>(text.data());
  bind.buffer_length = text.size();
  return bind;
}

Kind kind_of(const MYSQL_FIELD& column) {
  switch (column.type) {
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
      return Kind::kTime;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_JSON:
      return Kind::kText;
    default:
      if (IS_NUM(column.type)) {
        return Kind::kNumber;
      }
      return column.charsetnr == kBinaryCharset ? Kind::kBinary : Kind::kText;
  }
}

std::string number_of_bits(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) {
    number = number << 8U | static_cast<unsigned char>(byte);
  }
  return std::to_string(number);
}

class MariadbSession final : public Session {
 public:
  MariadbSession(const Location& location, Duration timeout)
      : location_(location),
        timeout_(timeout),
        handle_(log_in(location, timeout)),
        socket_(mysql_get_socket(handle_.get())),
        id_(mysql_thread_id(handle_.get())),
        client_(client_of(handle_.get())),
        largest_packet_(parse_integer(ask(handle_.get(), "select @@max_allowed_packet")).value_or(0)) {
    ask(handle_.get(), kSettings);
  }

  void begin() override { ask(handle_.get(), "start transaction"); }
  void commit() override { ask(handle_.get(), "commit and no chain no release"); }

  void start(const Call& call) override {
    zone_.suit(handle_.get(), call.values);
    current_ = prepare(call.statement->sql);
    if (mysql_stmt_param_count(current_) != call.values.size()) {
      throw SqlError(Trouble::kSchema, "the server finds other parameters in the SQL than those written as `:name`");
    }
    std::size_t bytes = kRoomPerValue;
    slots_.assign(call.values.size(), {});
    binds_.clear();
    for (const Field& value : call.values) {
      binds_.push_back(bind_of(value, slots_[binds_.size()]));
      bytes += kRoomPerValue + value.text.size();
    }
    // The server would hang up, at this try and at every other.
    if (bytes > largest_packet_) {
      throw SqlError(Trouble::kData, "the values are larger than the server's max_allowed_packet");
    }
    check(binds_.empty() || mysql_stmt_bind_param(current_, binds_.data()) == 0);
    check(mysql_stmt_execute(current_) == 0);
    columns_ = nullptr;
    open_result();
  }

  std::optional<Row> next() override {
    while (true) {
      const int fetched = result_ ? mysql_stmt_fetch(current_) : MYSQL_NO_DATA;
      if (fetched == 0 || fetched == MYSQL_DATA_TRUNCATED) {
        return read_row();
      }
      check(fetched == MYSQL_NO_DATA);
      changed_ = static_cast<Count>(mysql_stmt_affected_rows(current_));
      result_.reset();
      if (mysql_stmt_more_results(current_) == 0) {
        return std::nullopt;
      }
      check(mysql_stmt_next_result(current_) == 0);
      open_result();
    }
  }

  /// The server goes on with a statement whose client has gone. After a restart its id may be another client's.
  void interrupt() override {
    socket_.shut();
    try {
      const Handle other = log_in(location_, timeout_);
      if (!client_.empty() && client_of(other.get()) == client_) {
        ask(other.get(), fmt::format("kill {}", id_));
      }
    } catch (const std::exception&) {
      return;  // A server that cannot be told finds out when it answers.
    }
  }

 private:
  using Prepared = std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)>;

  /// The address and port from which the server sees this session.
  std::string client_of(MYSQL* asker) const {
    return ask(asker, fmt::format("select host from information_schema.processlist where id = {}", id_));
  }

  void check(bool succeeded) const {
    if (!succeeded) {
      throw last_error(current_);
    }
  }

  MYSQL_STMT* prepare(const std::string& sql) {
    if (!prepared_.contains(sql)) {
      Prepared statement(mysql_stmt_init(handle_.get()), mysql_stmt_close);
      if (!statement || mysql_stmt_prepare(statement.get(), sql.data(), sql.size()) != 0) {
        throw statement ? last_error(statement.get()) : last_error(handle_.get());
      }
      prepared_.emplace(sql, std::move(statement));
    }
    return prepared_.at(sql).get();
  }

  const MYSQL_FIELD& column(std::size_t index) const {
    return *mysql_fetch_field_direct(result_.get(), static_cast<unsigned>(index));
  }

  /// The library spells all else exactly, and rounds a float.
  void open_result() {
    const unsigned width = mysql_stmt_field_count(current_);
    if (width == 0) {
      return;
    }
    result_.reset(mysql_stmt_result_metadata(current_));
    check(result_ != nullptr);
    columns_ = columns_named(width, [&](std::size_t index) { return column(index).name; });
    slots_.assign(width, {});
    binds_.clear();
    for (Slot& slot : slots_) {
      const enum_field_types type = column(binds_.size()).type;
      MYSQL_BIND& bind = binds_.emplace_back(
          slot.hold(type == MYSQL_TYPE_FLOAT || type == MYSQL_TYPE_DOUBLE ? type : MYSQL_TYPE_STRING, 0));
      bind.buffer_length = slot.bytes.size();
      bind.length = &slot.length;
      bind.is_null = &slot.is_null;
    }
    check(mysql_stmt_bind_result(current_, binds_.data()) == 0);
  }

  std::string bytes_at(std::size_t index) const {
    const Slot& slot = slots_[index];
    if (slot.length < slot.bytes.size()) {
      return {slot.bytes.data(), slot.length};
    }
    std::string bytes(slot.length, '\0');
    MYSQL_BIND whole{};
    whole.buffer_type = MYSQL_TYPE_STRING;
    whole.buffer = bytes.data();
    whole.buffer_length = bytes.size();
    check(mysql_stmt_fetch_column(current_, &whole, static_cast<unsigned>(index), 0) == 0);
    return bytes;
  }

  Field read(std::size_t index) const {
    const Slot& slot = slots_[index];
    if (slot.is_null != 0) {
      return {};
    }
    switch (column(index).type) {
      case MYSQL_TYPE_FLOAT:
        return {Kind::kFloat, fmt::format("{}", slot.as<float>())};
      case MYSQL_TYPE_DOUBLE:
        return {Kind::kFloat, fmt::format("{}", slot.as<double>())};
      case MYSQL_TYPE_BIT:
        return {Kind::kNumber, number_of_bits(bytes_at(index))};
      default:
        return {kind_of(column(index)), bytes_at(index)};
    }
  }

  Row read_row() const {
    Row row{columns_};
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      row.fields.push_back(read(index));
    }
    return row;
  }

  const Location location_;
  const Duration timeout_;
  /// They are closed after the connection. Before it, each would first read what is left of its rows.
  std::map<std::string, Prepared> prepared_;
  Handle handle_;
  SocketCopy socket_;
  const unsigned long id_;
  const std::string client_;
  std::size_t largest_packet_;
  SessionZone zone_;
  MYSQL_STMT* current_ = nullptr;
  std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result_{nullptr, mysql_free_result};
  std::vector<Slot> slots_;
  std::vector<MYSQL_BIND> binds_;
};

std::unique_ptr<Session> connect(const Location& location, Duration timeout) {
  return std::make_unique<MariadbSession>(location, timeout);
}

}  // namespace
}  // namespace levity::database::mariadb

extern "C" const void* levity_module() {
  static constexpr levity::database::Backend kBackend{levity::database::mariadb::connect};
  return &kBackend;
}
