#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/fault.hpp"

namespace levity::database {

enum class Trouble : std::uint8_t {
  // The values are at fault.
  kDuplicate,
  kConstraint,
  kData,
  kRaised,
  // Any other values would fare the same, so these are waited for.
  kConnection,
  kTls,
  kLogin,
  kTimeout,
  kLocked,
  kReadOnly,
  kFull,
  kPermission,
  kSchema,
  kOther,
};

/// The codes for `on_reply`, in the order of Trouble.
std::vector<std::string> trouble_codes();

/// By the SQL standard's five characters, and PostgreSQL's additions to them.
Trouble trouble_of_state(std::string_view state);
/// By a plain or an extended result code.
Trouble trouble_of_sqlite(int code);

/// A call failed. What the database said may quote a value, so that is the detail.
class SqlError : public Fault {
 public:
  SqlError(Trouble trouble, std::string cause, std::string detail = {})
      : Fault(std::move(cause), std::move(detail)), trouble_(trouble) {}

  /// With the trouble's usual wording. `number` is the database's own, such as "SQLSTATE 23505", or empty.
  static SqlError reported(Trouble trouble, const std::string& number, std::string_view text);

  Trouble trouble() const { return trouble_; }
  std::string code() const;
  bool is_refusal() const { return trouble_ <= Trouble::kRaised; }
  /// The database has not said what became of the call.
  bool is_silence() const { return trouble_ == Trouble::kConnection || trouble_ == Trouble::kTimeout; }

  /// Of several calls, how many came before the one that failed.
  std::size_t calls_done = 0;

 private:
  Trouble trouble_;
};

}  // namespace levity::database
