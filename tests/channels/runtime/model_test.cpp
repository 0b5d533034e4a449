#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <set>

#include "engine/support/hash.hpp"
#include "tests/channels/runtime/rig.hpp"

namespace levity::test {
namespace {

using enum Report::Kind;

bool is_refused(const std::string& label) { return checksum(label) % 7 == 0; }

std::map<char, Labels> by_key(const Labels& labels) {
  std::map<char, Labels> groups;
  for (const std::string& label : labels) {
    groups[label.back()].push_back(label);
  }
  return groups;
}

/// Random messages, repeats, outages, restarts, pauses, retries and changes of `lanes`, beside a list of what is due.
class LaneModel : public testing::TestWithParam<unsigned> {
 protected:
  LaneModel() {
    rig_.receiver("batched").batch_size = 4;
    for (const char* name : kNames) {
      rig_.receiver(name).answer = [luck = std::mt19937(random_())](const std::string& label) mutable {
        if (luck() % 50 == 0) {
          return kUnreachable;
        }
        return is_refused(label) ? kRefused : kDelivered;
      };
    }
  }

  void restart(bool may_pause) {
    const auto start = [&] { return may_pause && random_() % 3 == 0 ? "start: paused" : "start: running"; };
    const auto options = [&] { return fmt::format("tries: 2, retry_delay: 1ms, sick_after: 0, {}", start()); };
    rig_.channel = fmt::format("{}\nsteps: [{{dedupe: '${{MSH-10}}'}}, {{split: OBX}}]", start());
    rig_.destinations.clear();
    for (const char* name : kNames) {
      rig_.destinations[name] = options();
    }
    rig_.destinations["keyed"] += fmt::format(", order_by: OBX-5, lanes: {}", 2 + random_() % 2);
    rig_.start();
  }

  void send() {
    const int id = random_() % 5 == 0 ? last_id_ : ++last_id_;
    std::string values = "abcde";
    std::ranges::shuffle(values, random_);
    values.resize(1 + random_() % 3);
    rig_.send(id, values);
    if (seen_.insert(id).second) {
      for (const char value : values) {
        due_.push_back(std::to_string(id) + value);
      }
    }
  }

  static constexpr std::array kNames{"plain", "keyed", "batched"};

  std::mt19937 random_{GetParam()};
  Rig rig_;
  int last_id_ = 0;
  std::set<int> seen_;
  Labels due_;
};
INSTANTIATE_TEST_SUITE_P(Seeds, LaneModel, testing::Range(0U, 4U));

TEST_P(LaneModel, EveryPartArrivesOnceAndInOrder) {
  for (int round = 0; round < 8; ++round) {
    restart(true);
    for (auto count = random_() % 12; count > 0; --count) {
      send();
    }
    if (random_() % 3 == 0) {
      rig_.retry_all();
    }
  }
  restart(false);
  ASSERT_TRUE(rig_.drains());

  Labels accepted = due_;
  std::erase_if(accepted, is_refused);
  EXPECT_EQ(rig_.receiver("plain").taken(), accepted);
  EXPECT_EQ(rig_.receiver("batched").taken(), accepted);
  EXPECT_EQ(by_key(rig_.receiver("keyed").taken()), by_key(accepted));

  rig_.retry_all();
  for (const char* name : kNames) {
    rig_.receiver(name).answer = nullptr;
  }
  restart(false);
  ASSERT_TRUE(rig_.drains());
  for (const char* name : kNames) {
    const Labels taken = rig_.receiver(name).taken();
    EXPECT_EQ(std::multiset(taken.begin(), taken.end()), std::multiset(due_.begin(), due_.end())) << name;
  }
}

}  // namespace
}  // namespace levity::test
