#include "engine/store/schema.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/fault.hpp"
#include "engine/support/hash.hpp"

namespace levity::sqlite {
namespace {

constexpr int kApplicationId = 0x4C565459;  // "LVTY"

constexpr std::array<std::string_view, 7> kStatusNames{"waiting",  "delivered",  "filtered", "set aside",
                                                       "rejected", "superseded", "retried"};

// The first two settings take effect only before the first table exists.
constexpr const char* kSettings = R"(
PRAGMA page_size = 8192;
PRAGMA auto_vacuum = incremental;
PRAGMA journal_mode = wal;
PRAGMA synchronous = full;
PRAGMA secure_delete = fast;
PRAGMA wal_autocheckpoint = 2000;
PRAGMA journal_size_limit = 33554432;
PRAGMA temp_store = memory;
)";

constexpr const char* kTables = R"(
CREATE TABLE store (
  epoch INTEGER NOT NULL, last_sequence INTEGER NOT NULL, commits INTEGER NOT NULL, environment TEXT NOT NULL);

CREATE TABLE queue (
  id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, since INTEGER,
  ordering TEXT NOT NULL, first_lane INTEGER NOT NULL);

CREATE TABLE message (
  id INTEGER PRIMARY KEY, channel INTEGER NOT NULL, received INTEGER NOT NULL, config INTEGER NOT NULL,
  parent INTEGER, key INTEGER, meta TEXT NOT NULL, content BLOB NOT NULL);
CREATE INDEX child ON message (parent) WHERE parent IS NOT NULL;

CREATE TABLE ticket (
  queue INTEGER NOT NULL, lane INTEGER NOT NULL, sequence INTEGER NOT NULL, message INTEGER NOT NULL,
  share TEXT NOT NULL, inputs INTEGER NOT NULL, only INTEGER NOT NULL,
  PRIMARY KEY (queue, lane, sequence)) WITHOUT ROWID;

CREATE TABLE outcome (
  message INTEGER NOT NULL, queue INTEGER NOT NULL, sequence INTEGER NOT NULL,
  input INTEGER NOT NULL, inputs INTEGER NOT NULL, output INTEGER NOT NULL, outputs INTEGER NOT NULL,
  status TEXT NOT NULL, config INTEGER, attempts INTEGER, refusals INTEGER, first_tried INTEGER, last_tried INTEGER,
  digest INTEGER, code TEXT, cause TEXT, key INTEGER, detail TEXT, reply BLOB,
  PRIMARY KEY (message, queue, sequence, input, inputs, output, outputs)) WITHOUT ROWID;
CREATE INDEX set_aside ON outcome (queue, message) WHERE status = 'set aside';

CREATE TABLE output (
  message INTEGER NOT NULL, digest INTEGER NOT NULL, key INTEGER, content BLOB NOT NULL, UNIQUE (message, digest));

CREATE TABLE state (
  queue INTEGER NOT NULL, name TEXT NOT NULL, value BLOB NOT NULL, until INTEGER,
  PRIMARY KEY (queue, name)) WITHOUT ROWID;
CREATE INDEX expiry ON state (until) WHERE until IS NOT NULL;

CREATE VIEW journey AS
SELECT m.id AS message, m.parent, strftime('%Y-%m-%dT%H:%M:%fZ', m.received / 1e6, 'unixepoch') AS received,
  q.name AS queue, o.input, o.output, o.status, o.attempts,
  strftime('%Y-%m-%dT%H:%M:%fZ', o.last_tried / 1e6, 'unixepoch') AS last_tried, o.code, o.cause, o.detail,
  m.content AS came_in,
  iif(o.digest = 0, m.content, (SELECT content FROM output WHERE message = m.id AND digest = o.digest)) AS sent,
  o.reply
FROM message m LEFT JOIN outcome o ON o.message = m.id LEFT JOIN queue q ON q.id = o.queue;
)";

std::string describe_environment(const std::string& name) {
  return name.empty() ? "no environment" : "environment `" + name + "`";
}

}  // namespace

void check_format(Database& database) {
  if (database.number("PRAGMA application_id") != kApplicationId) {
    throw Fault(fmt::format("{} is not a Levity store", kDatabaseFile));
  }
  if (const auto version = database.number("PRAGMA user_version"); version != kFormatVersion) {
    throw Fault(fmt::format("the store has format {}, and this build reads format {}; use a newer build", version,
                            kFormatVersion));
  }
}

void prepare(Database& database, const std::optional<std::string>& environment) {
  const bool fresh = database.number("SELECT count(*) FROM sqlite_schema") == 0;
  if (!fresh) {
    check_format(database);
  }
  database.script(kSettings);
  if (fresh) {
    database.transaction([&] {
      database.script(kTables);
      database.script(
          fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, kFormatVersion).c_str());
      database.run("INSERT INTO store VALUES (?, 0, 0, ?)", random_number(), environment.value_or(""));
    });
  }
  if (Query row = database.query("SELECT environment FROM store");
      row.next() && environment && row.text(0) != *environment) {
    throw Fault(fmt::format("it belongs to {}, and this run has {}; give the same --env, or another --data",
                            describe_environment(row.text(0)), describe_environment(*environment)));
  }
}

std::string_view status_name(Status status) { return kStatusNames.at(static_cast<std::size_t>(status)); }

Status status_named(std::string_view name) {
  return static_cast<Status>(std::ranges::find(kStatusNames, name) - kStatusNames.begin());
}

}  // namespace levity::sqlite
