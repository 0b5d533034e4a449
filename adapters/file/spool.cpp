#include "adapters/file/spool.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "engine/destination.hpp"
#include "engine/fault.hpp"
#include "engine/support/file.hpp"

namespace levity::file {
namespace {

namespace fs = std::filesystem;
using sqlite::Blob;

constexpr std::int64_t kVersion = 1;

constexpr const char* kPragmas = R"(
PRAGMA auto_vacuum = full;
PRAGMA journal_mode = wal;
PRAGMA synchronous = full;
PRAGMA secure_delete = fast;
PRAGMA journal_size_limit = 8388608;
)";

constexpr const char* kSchema = R"(
CREATE TABLE batch (number INTEGER PRIMARY KEY AUTOINCREMENT, id, grouping, settings, opened, due, count, totals,
                    heading, top, bottom, path, draft);
CREATE TABLE entries (position INTEGER PRIMARY KEY, batch, bytes);
CREATE INDEX entries_by_batch ON entries (batch);
CREATE TABLE recent (position INTEGER PRIMARY KEY, key);
PRAGMA user_version = 1;
)";

/// SQLite gives its other files the permissions of this one.
fs::path create_file(const fs::path& folder) {
  fs::path path = folder / "batches.db";
  create_folder(folder, S_IRWXU);
  const File file(path, O_RDWR | O_CREAT);
  sync_folder(folder);
  return path;
}

Batch batch_in(const sqlite::Query& row) {
  const auto number = [&](int column) { return row.integer<std::uint64_t>(column); };
  return {.number = number(0),
          .id = number(1),
          .group = row.text(2),
          .settings = number(3),
          .opened = row.time(4),
          .due = row.is_null(5) ? std::nullopt : std::optional(row.time(5)),
          .count = number(6),
          .totals = pairs_from_json(row.text(7)),
          .heading = row.text(8),
          .envelope = {row.text(9), row.text(10)},
          .path = row.text(11),
          .draft = row.text(12)};
}

}  // namespace

Spool::Spool(const fs::path& folder)
    : folder_(folder), database_(create_file(folder), sqlite::Database::Access::kWrite) {
  database_.script(kPragmas);
  if (const std::int64_t version = database_.number("PRAGMA user_version"); version == 0) {
    database_.transaction([&] { database_.script(kSchema); });
  } else if (version != kVersion) {
    throw TryLater("its open batches are in a format that this build does not know");
  }
  // A kill or a failed sync may have left a commit that can be read and is not durable.
  database_.run("PRAGMA wal_checkpoint(FULL)");
  load();
  mark(!batches_.empty());
}

void Spool::load() {
  for (sqlite::Query row = database_.query("SELECT * FROM batch"); row.next();) {
    batches_[row.text(2)] = batch_in(row);
  }
  for (sqlite::Query row = database_.query("SELECT key FROM recent"); row.next();) {
    had_.push_back(row.integer<std::uint64_t>(0));
  }
  std::ranges::sort(had_);
  last_number_ = static_cast<std::uint64_t>(database_.number("SELECT seq FROM sqlite_sequence"));
}

bool Spool::had(std::uint64_t key) const { return std::ranges::binary_search(had_, key); }

void Spool::mark(bool holding) const {
  const fs::path path = folder_ / kHoldingMark;
  if (holding) {
    const File file(path, O_WRONLY | O_CREAT);
    sync_folder(folder_);
  } else if (::unlink(path.c_str()) < 0 && errno != ENOENT) {
    check_call(-1, "cannot remove");
  }
}

void Spool::save(const Batch& batch) {
  database_.run("INSERT OR REPLACE INTO batch VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", batch.number, batch.id,
                Blob{batch.group}, batch.settings, batch.opened, batch.due, batch.count, to_json(batch.totals),
                Blob{batch.heading}, Blob{batch.envelope.top}, Blob{batch.envelope.bottom}, batch.path, batch.draft);
}

void Spool::add(std::map<std::string, Growth> growths, const std::vector<std::uint64_t>& keys) {
  if (batches_.empty()) {
    mark(true);
  }
  database_.transaction([&] {
    for (const auto& [group, growth] : growths) {
      save(growth.batch);
      database_.run("INSERT INTO entries (batch, bytes) VALUES (?, ?)", growth.batch.number, Blob{growth.entries});
    }
    for (const std::uint64_t key : keys) {
      database_.run("INSERT INTO recent (key) VALUES (?)", key);
    }
    database_.run("DELETE FROM recent WHERE position <= (SELECT max(position) FROM recent) - ?", kRemembered);
  });
  for (auto& [group, growth] : growths) {
    last_number_ = std::max(last_number_, growth.batch.number);
    batches_[group] = std::move(growth.batch);
  }
}

void Spool::update(const Batch& batch) {
  save(batch);
  batches_[batch.group] = batch;
}

void Spool::remove(const Batch& batch) {
  database_.transaction([&] {
    database_.run("DELETE FROM entries WHERE batch = ?", batch.number);
    database_.run("DELETE FROM batch WHERE number = ?", batch.number);
  });
  batches_.erase(batch.group);
  if (batches_.empty()) {
    mark(false);
  }
}

void Spool::read(const Batch& batch, FunctionRef<void(std::string_view)> visit) {
  for (sqlite::Query row = database_.query("SELECT bytes FROM entries WHERE batch = ? ORDER BY position", batch.number);
       row.next();) {
    visit(row.text(0));
  }
}

}  // namespace levity::file
