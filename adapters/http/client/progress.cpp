#include "adapters/http/client/progress.hpp"

#include <array>
#include <map>
#include <utility>

#include "engine/support/text.hpp"

namespace levity::http::client {
namespace {

constexpr const char* kKey = "progress";
constexpr std::array<std::pair<const char*, std::string Progress::*>, 7> kTexts{{{"since", &Progress::since},
                                                                                 {"next since", &Progress::next_since},
                                                                                 {"page", &Progress::page},
                                                                                 {"resource", &Progress::resource},
                                                                                 {"etag", &Progress::etag},
                                                                                 {"modified", &Progress::modified},
                                                                                 {"version", &Progress::version}}};

std::string load_key(std::size_t number) { return "load " + std::to_string(number); }

}  // namespace

// Texts are kept in hexadecimal, since a header need not be UTF-8.
Progress Progress::recall(polling::Feed& feed) {
  const TextPairs pairs = pairs_from_json(feed.recall(kKey).value_or("{}"));
  std::map<std::string, std::string> stored(pairs.begin(), pairs.end());
  Progress progress;
  for (const auto& [name, member] : kTexts) {
    progress.*member = from_hex(stored[name]).value_or("");
  }
  progress.whole = stored["whole"] != "no";
  const auto count = static_cast<std::size_t>(parse_integer(stored["loads"]).value_or(0));
  for (std::size_t number = 1; number <= count; ++number) {
    progress.loads.push_back(parse_integer(feed.recall(load_key(number)).value_or("")).value_or(0));
  }
  return progress;
}

std::vector<Bookmark> Progress::bookmarks() const {
  TextPairs pairs{{"whole", whole ? "yes" : "no"}, {"loads", std::to_string(loads.size())}};
  for (const auto& [name, member] : kTexts) {
    pairs.emplace_back(name, to_hex(this->*member));
  }
  std::vector<Bookmark> bookmarks{{kKey, to_json(pairs)}};
  if (!loads.empty()) {
    bookmarks.push_back({load_key(loads.size()), std::to_string(static_cast<std::int64_t>(loads.back()))});
  }
  return bookmarks;
}

}  // namespace levity::http::client
