#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <limits>
#include <random>

#include "adapters/file/source/collector.hpp"
#include "adapters/file/source/local_tray.hpp"
#include "adapters/file/source/watch.hpp"
#include "tests/adapters/feed_rig.hpp"

namespace levity::file {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using After = SourceSettings::After;
using Names = std::vector<std::string>;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Names ready(Watch& watch, std::vector<Listed> listing, Duration time) {
  watch.update(std::move(listing), Deadline(time));
  Names names;
  for (const Watched* watched : watch.ready(Deadline(time), [](const Listed&) { return true; }).files) {
    names.push_back(watched->file.name);
  }
  return names;
}

Listed listed(const std::string& name, std::uint64_t size = 1, std::int64_t modified = 0) {
  return {name, {1, 1, size, modified}};
}

TEST(Watch, WaitsUntilSizeAndTimeAreSteadyOnItsOwnClock) {
  constexpr std::int64_t kFarFuture = std::numeric_limits<std::int64_t>::max();
  Watch watch(2s, true);
  EXPECT_THAT(ready(watch, {listed("a", 1)}, 0s), IsEmpty());
  EXPECT_THAT(ready(watch, {listed("a", 2)}, 2s), IsEmpty());
  EXPECT_THAT(ready(watch, {listed("a", 2, kFarFuture)}, 4s), IsEmpty());
  EXPECT_THAT(ready(watch, {listed("a", 2, kFarFuture)}, 6s), ElementsAre("a"));
}

TEST(Watch, WaitsLongerForAnEmptyFile) {
  Watch watch(2s, true);
  ready(watch, {listed("a", 0)}, 0s);
  EXPECT_THAT(ready(watch, {listed("a", 0)}, 19s), IsEmpty());
  EXPECT_THAT(ready(watch, {listed("a", 0)}, 20s), ElementsAre("a"));
}

TEST(Watch, OrdersByNameOrTime) {
  const std::vector files{listed("m10", 1, 1), listed("m9", 1, 2), listed("a010", 1, 4), listed("a009", 1, 3)};
  Watch by_name(0s, true);
  Watch by_time(0s, false);
  EXPECT_THAT(ready(by_name, files, 0s), ElementsAre("a009", "a010", "m9", "m10"));
  EXPECT_THAT(ready(by_time, files, 0s), ElementsAre("m10", "m9", "a009", "a010"));
}

TEST(Watch, LetsAnEarlierFileCatchUpButNotForEver) {
  Watch watch(2s, true);
  ready(watch, {listed("b")}, 0s);
  EXPECT_THAT(ready(watch, {listed("a"), listed("b")}, 2s), IsEmpty());
  EXPECT_THAT(ready(watch, {listed("a"), listed("b")}, 4s), ElementsAre("a", "b"));
  EXPECT_THAT(ready(watch, {listed("a", 2), listed("b")}, 6s), ElementsAre("b"));
}

struct Crash {};

FormatPtr format_named(const std::string& name) {
  const test::Project project;
  project.channel("format: " + name);
  return project.load().channels.front().format;
}

/// A file source on a real folder, with no engine and no waiting.
struct Source {
  explicit Source(const std::string& format = "{text: {lines: true}}", After after = After::kArchive)
      : feed(format_named(format)) {
    settings.folder = folder.path();
    settings.glob = "*";
    settings.after = after;
    settings.archive = folder.path() / "archive";
    settings.errors = folder.path() / "errors";
    restart();
  }

  void restart() { poll = collector(settings, local_tray(settings, feed.context().clock, feed.context().log)); }

  /// What one more poll stores.
  Names more() {
    feed.contents.clear();
    poll(feed);
    return feed.contents;
  }

  /// The engine dies right after so many syncs, and starts again. Returns false if the poll ends before that.
  bool crash_after(int syncs) {
    feed.after_store = [last = feed.syncs + syncs, this] {
      if (feed.syncs == last) {
        throw Crash();
      }
    };
    bool crashed = false;
    try {
      poll(feed);
    } catch (const Crash&) {
      crashed = true;
    }
    feed.after_store = [] {};
    restart();
    return crashed;
  }

  void append(const std::string& name, const std::string& text) const {
    std::ofstream(folder.path() / name, std::ios::app) << text;
  }

  bool has(const std::string& name) const { return fs::exists(folder.path() / name); }

  test::Folder folder;
  test::FeedRig feed;
  SourceSettings settings;
  polling::Poll poll;
};

std::string lines(int count, const std::string& pattern = "{}\n") {
  std::string text;
  for (int number = 0; number < count; ++number) {
    text += fmt::format(fmt::runtime(pattern), number);
  }
  return text;
}

std::string as_utf16(std::string_view ascii) {
  std::string wide = "\xFF\xFE";
  for (const char c : ascii) {
    wide += {c, '\0'};
  }
  return wide;
}

TEST(FileSource, StoresEachRowOnceWhereverItCrashes) {
  std::mt19937 dice(6);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  constexpr int kRows = 6500;
  const std::string csv = "id,note\r\n" + lines(kRows, "{},\"two\nlines\"\r\n");
  const std::vector<std::pair<std::string, std::string>> files{
      {"csv", csv},
      {"csv", as_utf16(csv)},
      {"json", "[" + lines(kRows - 1, "{{\"id\":{}}},") + "{}]"},
      {"hl7", "FHS|^~\\&\rBHS|^~\\&\r" + lines(kRows, "MSH|^~\\&|||||||ADT|{}\rPID|1\r") + "BTS\rFTS\r"}};
  for (const auto& [format, content] : files) {
    Source calm(format);
    calm.folder.write("a", content);
    ASSERT_EQ(calm.more().size(), kRows);
    Source source(format);
    source.folder.write("a", content);
    for (int syncs = 1; source.crash_after(syncs);) {
      syncs = 1 + static_cast<int>(dice() % 3);
    }
    EXPECT_TRUE(source.feed.contents == calm.feed.contents && source.feed.metas == calm.feed.metas) << format;
    EXPECT_TRUE(source.has("archive/a"));
  }
}

TEST(FileSource, GoesOnAfterTheStoreHasRefused) {
  Source source;
  source.folder.write("a", "first\n");
  source.folder.write("b", lines(4500));
  source.feed.before_store = [&] {
    if (source.feed.syncs == 2) {
      throw TryLater("the disk is nearly full");
    }
  };
  EXPECT_THROW(source.poll(source.feed), TryLater);
  EXPECT_TRUE(source.has("b"));
  source.feed.before_store = [] {};
  source.poll(source.feed);
  EXPECT_EQ(fmt::format("{}", fmt::join(source.feed.contents, "")), "first\n" + lines(4500));
}

TEST(FileSource, OnlyMovesAFileThatWasStoredBeforeACrash) {
  Source source;
  source.folder.write("a", "1\n");
  source.crash_after(1);
  ASSERT_TRUE(source.has("a"));
  EXPECT_THAT(source.more(), IsEmpty());
  EXPECT_TRUE(source.has("archive/a"));
}

TEST(FileSource, GoesOnInAFileThatGrewDuringACrash) {
  Source source;
  source.folder.write("a", lines(2001));
  source.crash_after(1);
  source.append("a", "more\n");
  EXPECT_THAT(source.more(), ElementsAre("2000\n", "more\n"));
}

TEST(FileSource, ReadsAllOfAFileThatWasRewrittenDuringACrash) {
  for (const int rows : {5, 2500}) {
    Source source;
    source.folder.write("a", lines(2001));
    source.crash_after(1);
    source.folder.write("a", lines(rows, "new {}\n"));
    EXPECT_EQ(source.more().size(), rows);
    EXPECT_THAT(source.feed.log, HasSubstr("no longer starts with the 2000 messages"));
  }
}

TEST(FileSource, StopsReadingAFileThatChangesUnderIt) {
  Source source;
  source.folder.write("a", lines(20'000));
  source.feed.after_store = [&] {
    if (source.feed.syncs == 1) {
      source.append("a", "more\n");
    }
  };
  source.poll(source.feed);
  EXPECT_TRUE(source.has("a"));
  source.poll(source.feed);
  EXPECT_TRUE(fmt::format("{}", fmt::join(source.feed.contents, "")) == lines(20'000) + "more\n");
}

TEST(FileSource, DoesNotDeleteAFileThatTookThePlaceOfTheOneItRead) {
  Source source("text", After::kDelete);
  source.folder.write("a", "old");
  source.feed.after_store = [&] {
    if (source.feed.syncs == 1) {
      fs::rename(source.folder.write(".new", "new"), source.folder.path() / "a");
    }
  };
  EXPECT_THAT(source.more(), ElementsAre("old"));
  EXPECT_THAT(source.more(), ElementsAre("new"));
  EXPECT_FALSE(source.has("a"));
}

TEST(FileSource, TakesTheSameNameContentOrFileAgain) {
  Source source;
  for (int turn = 0; turn < 3; ++turn) {
    source.folder.write("a.txt", "1\n");
    EXPECT_THAT(source.more(), ElementsAre("1\n"));
  }
  EXPECT_TRUE(source.has("archive/a-20270102T170000Z-000000.txt") &&
              source.has("archive/a-20270102T170000Z-000001.txt"));
  fs::rename(source.folder.path() / "archive/a.txt", source.folder.path() / "a.txt");
  EXPECT_THAT(source.more(), ElementsAre("1\n"));
}

TEST(FileSource, ReadsOnlyWhatIsAddedToAFileThatItLeaves) {
  Source source("csv", After::kLeave);
  source.folder.write("a", "id,value\n1,5");
  EXPECT_THAT(source.more(), ElementsAre("id,value\n1,5"));
  source.restart();
  EXPECT_THAT(source.more(), IsEmpty());
  source.append("a", "\n2,1");
  EXPECT_THAT(source.more(), ElementsAre("id,value\n2,1"));
  source.append("a", "40\n");
  EXPECT_THAT(source.more(), ElementsAre("id,value\n2,140\n"));
  EXPECT_THAT(source.feed.log, HasSubstr("its message 2 has changed"));
}

TEST(FileSource, RemembersALeftFileThatIsAwayForAWhile) {
  Source source("text", After::kLeave);
  const fs::path path = source.folder.write("a", "1");
  source.more();
  fs::rename(path, source.folder.path() / ".away");
  source.more();
  fs::rename(source.folder.path() / ".away", path);
  EXPECT_THAT(source.more(), IsEmpty());
  fs::rename(source.folder.write(".new", "1"), path);
  EXPECT_THAT(source.more(), ElementsAre("1"));
}

TEST(FileSource, StoresManySmallFilesWithFewSyncs) {
  Source source;
  for (int number = 0; number < 1500; ++number) {
    source.folder.write(std::to_string(number), fmt::format("{}\n", number));
  }
  EXPECT_EQ(fmt::format("{}", fmt::join(source.more(), "")), lines(1500));
  EXPECT_EQ(source.feed.syncs, 4);
}

TEST(FileSource, CopesWithTheLongestNameAndOneThatIsNotUtf8) {
  Source source("json");
  for (int turn = 0; turn < 2; ++turn) {
    source.folder.write(std::string(255, 'a'), "{}");
    source.folder.write(std::string(255, 'b'), "[{}");
    source.folder.write("M\xFCller", "{}");
    EXPECT_EQ(source.more().size(), 3);
  }
  EXPECT_EQ(source.feed.metas.front().front().second, "M%FCller");
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(source.settings.archive)), 4);
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(source.folder.path() / "errors")), 4);
}

TEST(FileSource, RefusesOptionsThatCannotWork) {
  const std::map<std::string, std::string> faults{{"folder: in", "add `format:`"},
                                                  {"folder: 'in/*.csv'", "put the pattern of names in `glob`"},
                                                  {"folder: in, glob: 'a/*.csv'", "recursive: true"},
                                                  {"folder: in, glob: '*.{csv,tsv}'", "a glob has no"},
                                                  {"folder: in, glob: '*.tmp'", "all such names are passed over"},
                                                  {"folder: in, archive: ./in/", "would be read again"},
                                                  {"folder: in, after: delete, archive: old", "nothing is archived"},
                                                  {"folder: in, marker: '*.done'", "such as .done"},
                                                  {"folder: .", "the configuration's own files"},
                                                  {"folder: in, every: 1s, cron: '@daily'", "`cron`"},
                                                  {"folder: in, time_zone: UTC", "an interval has no time zone"},
                                                  {"folder: in, cron: 0 0 30 2 *", "never fire"}};
  for (const auto& [options, fault] : faults) {
    const test::Project project;
    project.write("channels/test.yaml", "source: {file: {" + options + "}}");
    EXPECT_THAT(project.check(), HasSubstr(fault));
  }
}

}  // namespace
}  // namespace levity::file
