#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "adapters/polling/feed.hpp"
#include "tests/adapters/file_rig.hpp"

namespace levity::test {

/// A channel in memory, in America/New_York, with a clock that the test sets.
class FeedRig final : public polling::Feed {
 public:
  explicit FeedRig(FormatPtr format = nullptr, std::stop_token stop = {})
      : Feed({std::move(format),
              {},
              [this] { return now; },
              Zone::named("America/New_York"),
              Log([this](Log::Level, const std::string& line) { log += line + '\n'; }),
              std::move(stop)}) {}

  MessageId store(std::vector<Arrival> arrivals, std::vector<Bookmark> bookmarks) override {
    before_store();
    ++syncs;
    for (Arrival& arrival : arrivals) {
      contents.push_back(*arrival.content);
      metas.push_back(std::move(arrival.meta));
    }
    for (const Bookmark& bookmark : bookmarks) {
      remembered_[bookmark.key] = bookmark.value;
    }
    after_store();
    return 0;
  }

  std::optional<std::string> recall(const std::string& key) override {
    return remembered_.contains(key) ? std::optional(remembered_.at(key)) : std::nullopt;
  }

  Time now = instant("2027-01-02T12:00:00-05:00");
  std::string log;
  std::vector<std::string> contents;
  std::vector<TextPairs> metas;
  int syncs = 0;
  /// They may throw.
  std::function<void()> before_store = [] {};
  std::function<void()> after_store = [] {};

 private:
  std::map<std::string, std::string> remembered_;
};

}  // namespace levity::test
