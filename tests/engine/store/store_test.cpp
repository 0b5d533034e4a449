#include <gmock/gmock.h>

#include <map>
#include <random>

#include "engine/store/queues.hpp"
#include "engine/store/schema.hpp"
#include "engine/store/sqlite_store.hpp"
#include "tests/support/project.hpp"

namespace levity::sqlite {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Contents = std::map<Sequence, std::string>;

class SqliteStoreTest : public testing::Test {
 protected:
  static constexpr LaneKey kChannel{1, 0};
  static constexpr LaneKey kOut{2, 0};

  SqliteStoreTest() {
    reopen();
    std::vector<Queue> queues{{0, "lab", 0, ""}, {0, "lab/out", 0, ""}};
    store_->save(queues);
  }

  void reopen() {
    store_.reset();
    store_ =
        open_store({folder_.path(), "", 0, [now = now_] { return now; }, Log([](Log::Level, const std::string&) {}),
                    [this](std::function<void()> work) { deferred_.push_back(std::move(work)); }});
  }

  void run_deferred() {
    for (const auto& work : std::exchange(deferred_, {})) {
      work();
    }
  }

  MessageId append(const std::string& content, Arrival::Kind kind = Arrival::Kind::kMessage) {
    MessageId id = 0;
    store_->append({kChannel.queue, 0, {{share(content), {}, kind}}},
                   [&](const Receipt& receipt, const std::vector<ReceivedPtr>&) { id = receipt.first_id; });
    run_deferred();
    return id;
  }

  void commit(Progress progress) {
    store_->record(std::move(progress), {});
    store_->sync({});
  }

  Contents waiting_in(LaneKey lane) {
    store_->sync({});
    Contents contents;
    for (auto jobs = store_->read(lane, 0, INT64_MAX); !jobs.empty();
         jobs = store_->read(lane, jobs.back().ticket.sequence, INT64_MAX)) {
      for (const Job& job : jobs) {
        contents[job.ticket.sequence] = *job.message->content;
      }
    }
    return contents;
  }

  Database reader() const { return {folder_.path() / kDatabaseFile, Database::Access::kRead}; }

  test::Folder folder_;
  Time now_{500'000h};
  std::vector<std::function<void()>> deferred_;
  std::unique_ptr<Store> store_;
};

TEST_F(SqliteStoreTest, AppendsShareOneSyncAndAreAnsweredLaterInOrder) {
  std::vector<MessageId> ids;
  const auto done = [&](const Receipt& receipt, const std::vector<ReceivedPtr>&) { ids.push_back(receipt.first_id); };
  store_->append({kChannel.queue, 0, {{share("a")}, {share("b")}}}, done);
  store_->append({kChannel.queue, 0, {{share("c")}}}, done);
  EXPECT_THAT(ids, IsEmpty());
  EXPECT_EQ(deferred_.size(), 1);

  run_deferred();

  EXPECT_THAT(ids, ElementsAre(1, 3));
  EXPECT_EQ(waiting_in(kChannel), (Contents{{1, "a"}, {2, "b"}, {3, "c"}}));
}

TEST_F(SqliteStoreTest, KeepsHeartbeatsAndRejectedBytesWithoutQueueingThem) {
  append("beat", Arrival::Kind::kHeartbeat);
  append("junk", Arrival::Kind::kRejected);
  EXPECT_THAT(waiting_in(kChannel), IsEmpty());
  EXPECT_EQ(reader().number("SELECT message FROM journey WHERE status = 'filtered'"), 1);
  EXPECT_EQ(reader().number("SELECT message FROM journey WHERE status = 'rejected'"), 2);
}

TEST_F(SqliteStoreTest, RecallsTheLatestStateBeforeAndAfterItsCommit) {
  commit({.state = {{1, "key", "old"}}});
  store_->record({.state = {{1, "key", "new"}}}, {});
  EXPECT_EQ(store_->recall(1, "key"), "new");
  EXPECT_EQ(store_->recall(2, "key"), std::nullopt);
  reopen();
  EXPECT_EQ(store_->recall(1, "key"), "new");
}

TEST_F(SqliteStoreTest, ForgetsExpiredStateOnlyWhenNoWaitingMessageCanAskForIt) {
  const auto survives_a_day = [&] {
    now_ += 24h;
    reopen();
    commit({});
    return store_->recall(1, "key").has_value();
  };
  const MessageId id = append("waits");
  commit({.state = {{1, "key", "value", now_ + 1h}}});
  EXPECT_TRUE(survives_a_day());
  commit({.finished = {{kChannel, id, id}}});
  EXPECT_FALSE(survives_a_day());
}

TEST_F(SqliteStoreTest, ASupersededOutcomeKeepsWhatWasSentAndItsReply) {
  const MessageId id = append("in");
  commit({.outcomes = {{.message = id, .queue = kOut.queue, .sequence = id, .sent = share("out"), .reply = "no"}}});
  commit({.outcomes = {{.message = id, .queue = kOut.queue, .sequence = id, .status = Status::kSuperseded}}});
  EXPECT_EQ(reader().number("SELECT count(*) FROM journey "
                            "WHERE (status, CAST(sent AS TEXT), CAST(reply AS TEXT)) = ('superseded', 'out', 'no')"),
            1);
}

TEST_F(SqliteStoreTest, OnlyAWaitingOutcomeCanBeSuperseded) {
  commit({.outcomes = {{1, kOut.queue, 1, {}, Status::kSetAside}, {1, kOut.queue, 1, {}, Status::kSuperseded}}});
  Database database = reader();
  EXPECT_EQ(count_set_aside(database, kOut.queue), 1);
}

TEST_F(SqliteStoreTest, ListsWhatIsSetAsideInPagesThatKeepAMessageTogether) {
  Progress progress;
  for (std::uint32_t i = 0; i < 900; ++i) {
    progress.outcomes.push_back({1 + i / 3, kOut.queue, 1 + i / 3, {i % 3, 3}, Status::kSetAside});
  }
  commit(std::move(progress));

  Database database = reader();
  const auto first = list_set_aside(database, kOut.queue, 0);
  const auto rest = list_set_aside(database, kOut.queue, 250);
  EXPECT_LT(first.size(), 900);
  EXPECT_EQ(first.size(), 3 * first.back().message);
  EXPECT_EQ(rest.size(), 150);
}

TEST_F(SqliteStoreTest, RefusesANewNameThatNoConfigurationCanHave) {
  const std::vector<Queue> queues = store_->queues();
  for (const char* name : {"", "lab", "lab/x"}) {
    EXPECT_THAT(test::fault_of([&] { store_->rename(queues.front(), name); }), HasSubstr("can take")) << name;
  }
  for (const char* name : {"x", "lab/", "lab/x/y", "other/out"}) {
    EXPECT_THAT(test::fault_of([&] { store_->rename(queues.back(), name); }), HasSubstr("can take")) << name;
  }
}

TEST_F(SqliteStoreTest, AgreesWithAModelThroughRandomWorkAndRestarts) {
  enum Move : std::uint8_t { kAppend = 3, kPassOn = 6, kDeliver = 8, kCompare = 9, kReopen = 10 };
  std::mt19937 random(1);
  Contents channel;
  Contents out;
  MessageId last = 0;
  for (int turn = 0; turn < 400; ++turn) {
    const auto move = random() % (kReopen + 1);
    if (move <= kAppend) {
      const std::string content(random() % 8 == 0 ? 300 * kKiB : random() % 100, static_cast<char>(random()));
      ASSERT_EQ(append(content), ++last);
      channel[last] = content;
    } else if (move <= kPassOn && !channel.empty()) {
      const Sequence id = out.insert(channel.extract(channel.begin())).position->first;
      store_->record({.issued = {{kOut, id, id}}, .finished = {{kChannel, id, id}}}, {});
    } else if (move <= kDeliver && !out.empty()) {
      const Sequence id = out.extract(out.begin()).key();
      store_->record({.finished = {{kOut, id, id}}}, {});
    } else if (move == kReopen) {
      reopen();
    } else {
      ASSERT_TRUE(waiting_in(kChannel) == channel && waiting_in(kOut) == out) << turn;
      ASSERT_EQ(store_->waiting(store_->queues().back()), channel.size() + out.size());
    }
  }
}

}  // namespace
}  // namespace levity::sqlite
