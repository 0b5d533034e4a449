#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "adapters/polling/rounds.hpp"
#include "adapters/schedule/firing.hpp"
#include "tests/adapters/feed_rig.hpp"

namespace levity::polling {
namespace {

using namespace std::chrono_literals;
using schedule::Missed;
using test::FeedRig;
using test::instant;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The next firings in New York, by a strftime pattern.
std::string firings(std::string_view cron, std::string_view from, int count, const std::string& pattern) {
  const Zone zone = Zone::named("America/New_York");
  std::vector<std::string> times;
  for (Time time = instant(from); count-- > 0;) {
    time = Cron::parse(cron).next(time, zone);
    times.push_back(Timestamp(time, zone).format(pattern));
  }
  return fmt::format("{}", fmt::join(times, " "));
}

/// From noon on a Saturday.
std::string times(std::string_view cron) { return firings(cron, "2027-01-02T12:00:00-05:00", 4, "%H:%M:%S"); }
std::string days(std::string_view cron) { return firings(cron, "2027-01-02T12:00:00-05:00", 4, "%y-%m-%d"); }

TEST(Cron, ReadsRangesStepsListsAndSeconds) {
  EXPECT_EQ(times("*/20 * * * *"), "12:20:00 12:40:00 13:00:00 13:20:00");
  EXPECT_EQ(times("5,10-30/15 12,14 * * *"), "12:05:00 12:10:00 12:25:00 14:05:00");
  EXPECT_EQ(times("40/10 * * * * *"), "12:00:40 12:00:50 12:01:40 12:01:50");
  EXPECT_EQ(times(" @Hourly "), "13:00:00 14:00:00 15:00:00 16:00:00");
}

TEST(Cron, ReadsDaysAndNames) {
  EXPECT_EQ(days("0 0 * * FRI-sun"), "27-01-03 27-01-08 27-01-09 27-01-10");
  EXPECT_EQ(days("0 0 * * 7"), days("@weekly"));
  EXPECT_EQ(days("0 0 L jan-February *"), "27-01-31 27-02-28 28-01-31 28-02-29");
  EXPECT_EQ(days("0 0 29 2 *"), "28-02-29 32-02-29 36-02-29 40-02-29");
}

TEST(Cron, TakesEitherDayUnlessOneStartsWithAStar) {
  EXPECT_EQ(days("0 0 13 * mon"), "27-01-04 27-01-11 27-01-13 27-01-18");
  EXPECT_EQ(days("0 0 */2 * mon"), "27-01-11 27-01-25 27-02-01 27-02-15");
}

TEST(Cron, FiresASkippedTimeOnceAfterTheGap) {
  const auto spring = [](const char* cron) { return firings(cron, "2027-03-14T00:45:00-05:00", 3, "%dT%H:%M"); };
  EXPECT_EQ(spring("30 2 * * *"), "14T03:30 15T02:30 16T02:30");
  EXPECT_EQ(spring("30 2,3 * * *"), "14T03:30 15T02:30 15T03:30");
  EXPECT_EQ(spring("30 * * * *"), "14T01:30 14T03:30 14T04:30");
}

TEST(Cron, FiresARepeatedTimeOnceUnlessItIsForEveryHour) {
  const auto autumn = [](const char* cron) { return firings(cron, "2027-11-07T00:45:00-04:00", 3, "%dT%H:%M%z"); };
  EXPECT_EQ(autumn("30 1 * * *"), "07T01:30-0400 08T01:30-0500 09T01:30-0500");
  EXPECT_EQ(autumn("30 * * * *"), "07T01:30-0400 07T01:30-0500 07T02:30-0500");
}

TEST(Cron, RefusesWhatCannotWork) {
  const std::map<std::string, std::string> faults{{"0 0 30 2 *", "never fire"},
                                                  {"0 0 31 apr,jun *", "never fire"},
                                                  {"* * * *", "five or six fields, not 4"},
                                                  {"60 * * * *", "for the minute"},
                                                  {"*/90 * * * *", "use `every`"},
                                                  {"*/0 * * * *", "a step is 1 to 59"},
                                                  {"0 22-2 * * *", "write 22-23,0-2"},
                                                  {"0 0 8 ? * 2", "day of the month"},
                                                  {"1,,2 * * * *", "for the minute"},
                                                  {"0 0 * * 8", "0 and 7 are Sunday"},
                                                  {"@dayly", "did you mean `@daily`"}};
  for (const auto& example : faults) {
    EXPECT_THAT(test::fault_of([&] { Cron::parse(example.first); }), HasSubstr(example.second));
  }
}

TEST(Cron, AgreesWithTryingEveryMinuteAroundChangesOfTheClocks) {
  std::mt19937 dice(4);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const std::vector<std::pair<const char*, const char*>> changes{{"America/New_York", "2027-03-13T12:00:00Z"},
                                                                 {"America/New_York", "2027-11-06T12:00:00Z"},
                                                                 {"Australia/Lord_Howe", "2027-10-02T00:00:00Z"},
                                                                 {"America/Havana", "2027-03-13T12:00:00Z"}};
  for (int turn = 0; turn < 80; ++turn) {
    const auto& [name, day] = changes[turn % changes.size()];
    const Zone zone = Zone::named(name);
    const std::chrono::minutes step(1 + dice() % 45);
    const std::chrono::hours last_hour(dice() % 5);
    const Timetable timetable{{}, Cron::parse(fmt::format("*/{} 0-{} * * *", step.count(), last_hour.count()))};
    const Time start = instant(day) + std::chrono::seconds(dice() % 86'400);
    std::set<Time> expected;
    for (Time wall = std::chrono::floor<std::chrono::days>(start) - 24h; wall < start + 96h; wall += 1min) {
      const auto time = wall.time_since_epoch() % 24h;
      if (time < last_hour + 1h && time % 1h % step == 0s && zone.instant_of(wall) > start) {
        expected.insert(zone.instant_of(wall));
      }
    }
    Time time = start;
    for (auto firing = expected.begin(); *firing < start + 48h; time = *firing++) {
      ASSERT_EQ(timetable.next(time, zone), *firing) << turn;
    }
    ASSERT_EQ(timetable.latest(*expected.begin(), time + 59s, zone), time) << turn;
  }
}

TEST(Rounds, SayOnceWhyTheyWaitAndNeverTheDetail) {
  std::stop_source stop;
  FeedRig feed(nullptr, stop.get_token());
  int calls = 0;
  run_rounds(feed, {1h}, [&](Feed&) {
    if (++calls <= 2) {
      throw Fault("no answer", "a patient's name");
    }
    if (calls == 4) {
      stop.request_stop();
    }
    return Next::more();
  });
  EXPECT_EQ(feed.log, "waiting: no answer\nmoving again\n");
}

TEST(Rounds, ByCronMakeUpForOneThatWasMissedOrCutShort) {
  std::string bookmark;
  const auto polls_after = [&](std::chrono::hours time, bool cut_short) {
    std::stop_source stop;
    FeedRig feed(nullptr, stop.get_token());
    feed.now += time;
    feed.store({}, {{"last round", bookmark}});
    feed.after_store = [&] { stop.request_stop(); };
    int polls = 0;
    run_rounds(feed, {{}, Cron::parse("@daily")}, [&](Feed&) {
      ++polls;
      if (cut_short) {
        stop.request_stop();
      }
      return Next::idle();
    });
    bookmark = feed.recall("last round").value_or("");
    return polls;
  };
  EXPECT_EQ(polls_after(0h, false), 0);
  EXPECT_EQ(polls_after(100h, true), 1);
  EXPECT_EQ(polls_after(100h, false), 1);
}

/// Starts a schedule at that time of January 2027, and gives the days and times that it fires for at once.
std::vector<std::string> start_at(FeedRig& feed, const std::string& time, const Timetable& timetable,
                                  Missed missed = Missed::kLatest) {
  feed.now = instant("2027-01-" + time + "-05:00");
  feed.metas.clear();
  const Poll poll = schedule::firing(timetable, missed, std::nullopt);
  while (poll(feed).pause == 0s) {
  }
  std::vector<std::string> fired;
  fired.reserve(feed.metas.size());
  for (const TextPairs& meta : feed.metas) {
    fired.push_back(meta.at(0).second.substr(8, 8));
  }
  return fired;
}

TEST(Schedule, NeitherRepeatsNorSkipsInSilenceAcrossRestarts) {
  FeedRig feed;
  const Timetable mornings{{}, Cron::parse("0 6 * * *")};
  EXPECT_THAT(start_at(feed, "02T12:00:00", mornings), IsEmpty());
  EXPECT_THAT(start_at(feed, "03T09:00:00", mornings), ElementsAre("03T06:00"));
  EXPECT_THAT(feed.contents, ElementsAre(R"({"due":"2027-01-03T06:00:00-05:00"})"));
  EXPECT_THAT(start_at(feed, "03T09:00:00", mornings), IsEmpty());
  EXPECT_EQ(feed.log, "");
  EXPECT_THAT(start_at(feed, "06T09:00:00", mornings), ElementsAre("06T06:00"));
  EXPECT_THAT(feed.log, HasSubstr("from 2027-01-04T06:00:00-05:00 to 2027-01-06T06:00:00-05:00 were missed"));
  EXPECT_THAT(start_at(feed, "08T09:00:00", mornings, Missed::kAll), ElementsAre("07T06:00", "08T06:00"));
  EXPECT_THAT(start_at(feed, "09T09:00:00", mornings, Missed::kSkip), IsEmpty());
  EXPECT_THAT(feed.log, HasSubstr("none is made up"));
  EXPECT_THAT(start_at(feed, "10T06:00:02", mornings, Missed::kSkip), ElementsAre("10T06:00"));
}

TEST(Schedule, KeepsTheBeatOfAnInterval) {
  FeedRig feed;
  EXPECT_THAT(start_at(feed, "02T12:10:00", {1h}), ElementsAre("02T12:10"));
  EXPECT_THAT(start_at(feed, "02T13:00:00", {1h}), IsEmpty());
  EXPECT_THAT(start_at(feed, "02T15:30:00", {1h}), ElementsAre("02T15:10"));
}

TEST(Schedule, WaitsOutASmallStepBackOfTheClockButNotALargeOne) {
  FeedRig feed;
  start_at(feed, "20T12:00:00", {1h});
  EXPECT_THAT(start_at(feed, "20T10:00:00", {1h}), IsEmpty());
  EXPECT_THAT(start_at(feed, "02T10:00:00", {1h}), ElementsAre("02T10:00"));
  EXPECT_THAT(feed.log, HasSubstr("the clock has gone back"));
}

}  // namespace
}  // namespace levity::polling
