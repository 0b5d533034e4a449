#include "engine/store/sqlite_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "engine/fault.hpp"
#include "engine/store/committer.hpp"
#include "engine/store/data_folder.hpp"
#include "engine/store/journal.hpp"
#include "engine/store/lane_file.hpp"
#include "engine/store/queues.hpp"
#include "engine/store/schema.hpp"

namespace levity::sqlite {
namespace {

/// On its way in, content is in the journal, the write-ahead log and the database.
constexpr std::size_t kCopiesOnDisk = 3;

std::uint64_t prepare_and_identify(Database& database, const StoreSettings& settings) {
  prepare(database, settings.environment);
  return static_cast<std::uint64_t>(database.number("SELECT epoch FROM store"));
}

/// Returns the last sequence that was given out.
Sequence recover(Database& database, const Journal& journal, const DataFolder& folder, const Log& log) {
  const Standing found = standing_of(database);
  const Changes lost = journal.recover(found.last_sequence);
  const Sequence last = std::max(found.last_sequence, lost.last_sequence);
  if (remove_lane_files_ahead_of({last, found.commits}, folder.lanes())) {
    log.warn("the database is older than the lanes' files, so some messages may be sent again");
  }
  if (last != found.last_sequence) {
    commit(database, lost);
  }
  // A killed process may have left commits that are readable and not yet durable, and the journal is about to be
  // reused.
  database.run("PRAGMA wal_checkpoint(PASSIVE)");
  return last;
}

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(StoreSettings settings)
      : settings_(std::move(settings)),
        folder_(settings_.folder, settings_.disk_reserve),
        writer_(folder_.path() / kDatabaseFile, Database::Access::kWrite),
        epoch_(prepare_and_identify(writer_, settings_)),
        journal_(folder_.path(), epoch_),
        last_sequence_(recover(writer_, journal_, folder_, settings_.log)),
        reader_(folder_.path() / kDatabaseFile, Database::Access::kRead),
        committer_(writer_, settings_.clock, settings_.log) {}

  std::uint64_t epoch() const override { return epoch_; }

  void append(Admission admission, Stored done) override {
    if (appended_.empty()) {
      settings_.defer([this] { store_appended(); });
    }
    appended_.push_back({std::move(admission), std::move(done)});
  }

  void record(Progress progress, const std::stop_token& stop) override { committer_.submit(std::move(progress), stop); }
  bool sync(const std::stop_token& stop) override { return committer_.sync(stop); }

  std::vector<Job> read(LaneKey lane, Sequence after, Sequence through) override {
    const std::lock_guard lock(reader_mutex_);
    return read_jobs(reader_, lane, after, through);
  }

  std::optional<std::string> recall(QueueId queue, const std::string& key) override {
    if (auto value = committer_.uncommitted_state(queue, key)) {
      return value;
    }
    const std::lock_guard lock(reader_mutex_);
    Query row = reader_.query("SELECT value FROM state WHERE queue = ? AND name = ?", queue, key);
    return row.next() ? std::optional(row.text(0)) : std::nullopt;
  }

  std::unique_ptr<Position> position(LaneKey lane, ConfigVersion config) override {
    return open_lane_file(folder_.lanes() / fmt::format("{}-{}", lane.queue, lane.lane), epoch_, config,
                          committer_.commits());
  }

  MessageId last_message() override {
    return committer_.with_database(
        [](Database& database) { return static_cast<MessageId>(database.number("SELECT max(id) FROM message")); });
  }

  std::vector<Queue> queues() override { return committer_.with_database(list_queues); }

  void save(std::vector<Queue>& queues) override {
    committer_.with_database([&](Database& database) { save_queues(database, queues); });
  }

  std::vector<LaneBacklog> backlog(QueueId queue) override {
    return committer_.with_database([&](Database& database) { return list_backlog(database, queue); });
  }

  std::uint64_t waiting(const Queue& queue) override {
    return committer_.with_database([&](Database& database) { return count_waiting(database, queue); });
  }

  std::uint64_t set_aside(const Queue& queue, Extent extent) override {
    return committer_.with_database(
        [&](Database& database) { return sqlite::set_aside(database, queue, extent, settings_.clock()); });
  }

  std::uint64_t retry_set_aside(const Queue& queue) override {
    return committer_.with_database([&](Database& database) {
      const std::uint64_t count = sqlite::retry_set_aside(database, queue);
      last_sequence_ += count;
      return count;
    });
  }

  void rename(const Queue& queue, const std::string& name) override {
    committer_.with_database([&](Database& database) { rename_queue(database, queue, name); });
  }

 private:
  struct Appended {
    Admission admission;
    Stored done;
    std::vector<ReceivedPtr> messages = {};
  };

  void store_appended() {
    std::vector<Appended> appended = std::exchange(appended_, {});
    const std::string failure = make_durable(admit(appended));
    log_intake(failure);
    for (const auto& [admission, done, messages] : appended) {
      if (failure.empty()) {
        done({true, messages.empty() ? 0 : messages.front()->id}, messages);
      } else {
        done({.cause = failure}, {});
      }
    }
  }

  /// Gives each arrival its id.
  Changes admit(std::vector<Appended>& appended) {
    Changes group;
    const Time now = settings_.clock();
    for (auto& [admission, done, messages] : appended) {
      for (Arrival& arrival : admission.arrivals) {
        messages.push_back(std::make_shared<const Received>(++last_sequence_, now, std::move(arrival.meta),
                                                            std::move(arrival.content)));
        group.add(Admitted{messages.back(), admission.channel, admission.config, arrival.kind, std::move(arrival.cause),
                           std::move(arrival.detail)});
      }
      group.add(Progress{.state = std::move(admission.state)});
    }
    if (group.admitted.empty()) {
      group.last_sequence = ++last_sequence_;  // The journal tells records apart by this.
    }
    return group;
  }

  void log_intake(const std::string& failure) {
    if (failure == intake_failure_) {
      return;
    }
    intake_failure_ = failure;
    if (failure.empty()) {
      settings_.log.info("accepting messages again");
    } else {
      settings_.log.error("refusing messages: " + failure);
    }
  }

  /// Returns why it could not, if so.
  std::string make_durable(Changes group) {
    const Committer::Health health = committer_.await_room();
    if (!health.failure.empty()) {
      return health.failure;
    }
    if (!folder_.has_room_for(kCopiesOnDisk * (health.uncommitted_bytes + group.bytes))) {
      return "the disk is nearly full";
    }
    try {
      journal_.write(group, health.committed);
    } catch (const std::system_error& error) {
      return error.what();
    }
    committer_.submit(std::move(group));
    return {};
  }

  StoreSettings settings_;
  DataFolder folder_;
  Database writer_;
  std::uint64_t epoch_;
  Journal journal_;
  std::atomic<Sequence> last_sequence_;
  std::vector<Appended> appended_;
  std::string intake_failure_;
  std::mutex reader_mutex_;
  Database reader_;
  Committer committer_;
};

}  // namespace

std::unique_ptr<Store> open_store(StoreSettings settings) {
  const std::string place = "data folder " + settings.folder.string();
  try {
    return std::make_unique<SqliteStore>(std::move(settings));
  } catch (const std::exception& error) {
    throw Fault(place + ": " + error.what());
  }
}

}  // namespace levity::sqlite
