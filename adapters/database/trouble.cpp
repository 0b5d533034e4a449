#include "adapters/database/trouble.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <map>

#include "engine/support/bytes.hpp"
#include "engine/support/text.hpp"

namespace levity::database {
namespace {

using enum Trouble;

constexpr std::size_t kLongestDetail = 4 * kKiB;

struct Wording {
  const char* code;
  const char* cause;
};

constexpr std::array<Wording, static_cast<std::size_t>(kOther) + 1> kWordings{{
    {"duplicate", "the database has a row with this key already"},
    {"constraint", "a constraint of the database does not allow the row"},
    {"data", "a value does not suit its column"},
    {"raised", "a trigger or procedure raised an error"},
    {"connection", "the database cannot be reached, or the connection was lost"},
    {"tls", "TLS with the database failed: it offers none, or a certificate is not trusted or has another name"},
    {"login", "the database refused the login; check the user, the password, the database's name and `tls`"},
    {"timeout", "the database did not answer in time"},
    {"locked", "another transaction stands in the way"},
    {"read_only", "the database is read-only"},
    {"full", "the database is out of disk, memory or connections"},
    {"permission", "the database's user lacks a permission"},
    {"schema", "the SQL is not valid, or names a table, column or procedure that does not exist"},
    {"other", "the database reported an error"},
}};

const Wording& wording(Trouble trouble) { return kWordings.at(static_cast<std::size_t>(trouble)); }

}  // namespace

std::vector<std::string> trouble_codes() {
  std::vector<std::string> codes;
  std::ranges::transform(kWordings, std::back_inserter(codes), &Wording::code);
  return codes;
}

Trouble trouble_of_state(std::string_view state) {
  // A whole state comes before its class, which is its first two characters.
  static const std::map<std::string_view, Trouble> troubles{
      {"07", kSchema},     {"08", kConnection},    {"0A", kSchema},       {"21000", kData},     {"21", kSchema},
      {"22", kData},       {"23", kConstraint},    {"23505", kDuplicate}, {"25006", kReadOnly}, {"27", kConstraint},
      {"28", kLogin},      {"3D", kLogin},         {"3F", kSchema},       {"40", kLocked},      {"40003", kConnection},
      {"42", kSchema},     {"42501", kPermission}, {"44", kConstraint},   {"45", kRaised},      {"53", kFull},
      {"54000", kData},    {"55P03", kLocked},     {"57", kConnection},   {"57014", kTimeout},  {"HYT00", kTimeout},
      {"HYT01", kTimeout}, {"P0", kRaised}};
  for (const std::string_view key : {state, state.substr(0, 2)}) {
    if (const auto found = troubles.find(key); found != troubles.end()) {
      return found->second;
    }
  }
  return kOther;
}

Trouble trouble_of_sqlite(int code) {
  constexpr int kPlainCode = 0xFF;
  static const std::map<int, Trouble> troubles{{SQLITE_CONSTRAINT_UNIQUE, kDuplicate},
                                               {SQLITE_CONSTRAINT_PRIMARYKEY, kDuplicate},
                                               {SQLITE_CONSTRAINT_ROWID, kDuplicate},
                                               {SQLITE_CONSTRAINT_TRIGGER, kRaised},
                                               {SQLITE_CONSTRAINT_DATATYPE, kData},
                                               {SQLITE_CONSTRAINT, kConstraint},
                                               {SQLITE_MISMATCH, kData},
                                               {SQLITE_TOOBIG, kData},
                                               {SQLITE_BUSY, kLocked},
                                               {SQLITE_LOCKED, kLocked},
                                               {SQLITE_READONLY, kReadOnly},
                                               {SQLITE_FULL, kFull},
                                               {SQLITE_NOMEM, kFull},
                                               {SQLITE_PERM, kPermission},
                                               {SQLITE_CANTOPEN, kConnection},
                                               {SQLITE_ERROR, kSchema}};
  const auto found = troubles.find(troubles.contains(code) ? code : code & kPlainCode);
  return found == troubles.end() ? kOther : found->second;
}

SqlError SqlError::reported(Trouble trouble, const std::string& number, std::string_view text) {
  const char* cause = wording(trouble).cause;
  return {trouble, number.empty() ? cause : fmt::format("{} ({})", cause, number),
          std::string(shorten(trim(text), kLongestDetail))};
}

std::string SqlError::code() const { return wording(trouble_).code; }

}  // namespace levity::database
