#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "adapters/adapters.hpp"
#include "adapters/http/client/page.hpp"
#include "adapters/http/client/target.hpp"
#include "adapters/polling/poller.hpp"
#include "engine/support/hash.hpp"

namespace levity::http::client {
namespace {

using polling::Next;

constexpr const char* kUsualEvery = "1m";
constexpr Duration kUsualInterval = std::chrono::minutes(1);

struct PollSettings {
  Settings common;
  polling::Timetable timetable;
  std::optional<Since> since;
  std::optional<Expression> next;
  std::size_t max_pages = 0;
};

/// Links to pages often name a search that the server keeps only for a while.
bool has_expired(int status) { return std::ranges::count(std::array{400, 404, 410}, status) > 0; }

/// A change within the same second would go unseen, so the time must lie before that of the response.
std::string settled_modification(const curl::Head& head, Time now) {
  const std::string text = head.header("last-modified");
  const auto modified = curl::library().parse_date(text);
  const Time sent = curl::library().parse_date(head.header("date")).value_or(now);
  return modified && sent - *modified >= std::chrono::seconds(1) ? text : "";
}

class Poller {
 public:
  Poller(const PollSettings& settings, polling::Feed& feed)
      : settings_(settings),
        fetcher_(settings.common, feed,
                 settings.timetable.cron ? kUsualInterval : std::min(settings.timetable.every, kUsualInterval)),
        progress_(Progress::recall(feed)) {}

  /// Takes one page.
  Next poll(polling::Feed& feed) {
    try {
      take_page(feed);
    } catch (const Fault& fault) {
      fetcher_.give_up("the poll fails: " + fault.cause());
    }
    fetcher_.went_well();
    if (!progress_.page.empty() && seen_.size() < settings_.max_pages) {
      return Next::more();
    }
    if (!progress_.page.empty()) {
      feed.context().log.info("max_pages is reached, so the next poll takes the rest");
    }
    seen_.clear();
    return Next::idle();
  }

 private:
  void take_page(polling::Feed& feed) {
    const bool fresh = settings_.since && progress_.since.empty();
    curl::Request request = fetcher_.request(fresh ? settings_.since->start : progress_.since);
    const curl::Url home = request.url;
    Page page(feed, progress_, due_for(home), settings_.since ? settings_.since->cursor : std::nullopt);
    const bool first = page.progress().page.empty();
    aim(request, page.progress());
    const Deadline asked = std::chrono::steady_clock::now();
    const std::uint64_t identity = checksum(request.url.text);
    fetch(std::move(request), page, first);
    if (page.unchanged()) {
      return;
    }
    confirm_end(page);
    const std::string next = next_page(page.start(), page.finish(), home, feed);
    const bool returns = checksum(next) == identity || seen_.contains(checksum(next));
    Progress& due = page.progress();
    if (first && settings_.since && !settings_.since->cursor) {
      due.next_since = began_at(page, asked, settings_.since->overlap, feed);
    }
    note(due, returns ? "" : next, page.start(), feed);
    page.commit();
    seen_.insert(identity);
  }

  /// Pages go on while the configuration is the same, even if its URL has `now()` in it.
  Progress due_for(const curl::Url& home) const {
    const std::string configured = std::to_string(checksum(text_of(settings_.common.url.outline())));
    const std::string resource = fmt::format("{} {}", configured, checksum(home.text, checksum(progress_.since)));
    const bool holds =
        progress_.page.empty() ? progress_.resource == resource : progress_.resource.starts_with(configured + ' ');
    return holds ? progress_ : Progress{.since = progress_.since, .resource = resource};
  }

  static void aim(curl::Request& request, const Progress& due) {
    if (!due.page.empty()) {
      request.url = configured_url(due.page);
    } else if (!due.etag.empty()) {
      offer_header(request, "If-None-Match", due.etag);
    } else if (!due.modified.empty()) {
      offer_header(request, "If-Modified-Since", due.modified);
    }
  }

  void fetch(curl::Request request, Page& page, bool first) {
    try {
      fetcher_.fetch(std::move(request), settings_.common.timeout, page);
    } catch (const polling::StayAway&) {
      if (!first && has_expired(page.start().status)) {
        progress_ = {.since = progress_.since};
        seen_.clear();
      }
      throw;
    }
    if (!first && page.unchanged()) {
      fetcher_.give_up("the server answered 304 for a later page");
    }
  }

  /// A connection is unlikely to break at the same byte twice.
  void confirm_end(const Page& page) {
    const auto size = page.may_be_cut() ? std::optional(page.size()) : std::nullopt;
    if (std::exchange(doubted_size_, size) != size && size) {
      throw TryLater("the response has no length and ends inside a row, so it is fetched again to be sure");
    }
  }

  /// Empty after the last.
  std::string next_page(const curl::Head& head, const std::vector<Arrival>& last_load, const curl::Url& home,
                        const polling::Feed& feed) {
    std::string link = next_link(head.header("link"));
    if (settings_.next) {
      link = last_load.empty() ? "" : read_from(last_load.back(), *settings_.next, feed);
    } else if (link.empty() && !last_load.empty()) {
      link = next_of_bundle(last_load.back().content);
    }
    if (link.empty()) {
      return "";
    }
    const auto url = settings_.common.follow(link, head.url);
    if (!url || !same_host(home, *url)) {
      fetcher_.give_up("the link to the next page does not lead to the configured scheme, host and port");
    }
    return url->text;
  }

  /// By the server's clock if it shows one, since that is the clock which the URL is to ask about.
  static std::string began_at(const Page& page, Deadline asked, Duration overlap, const polling::Feed& feed) {
    const auto shown = curl::library().parse_date(page.start().header("date"));
    const Deadline answered = shown ? page.answered() : std::chrono::steady_clock::now();
    const auto began = shown.value_or(feed.context().clock()) - (answered - asked) - overlap;
    const auto seconds = std::chrono::floor<std::chrono::seconds>(began).time_since_epoch().count();
    return fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(static_cast<std::time_t>(seconds)));
  }

  /// A first page that is unchanged says nothing about later ones, so only a lone page's version is kept.
  static void note(Progress& due, const std::string& next, const curl::Head& head, const polling::Feed& feed) {
    if (due.page.empty() && next.empty()) {
      due.etag = head.header("etag");
      due.modified = settled_modification(head, feed.context().clock());
    } else {
      due.version.clear();
    }
    due.page = next;
    if (next.empty() && !due.next_since.empty()) {
      due.since = std::exchange(due.next_since, {});
    }
  }

  PollSettings settings_;
  Fetcher fetcher_;
  Progress progress_;
  /// Checksums of the URLs of this round's pages.
  std::set<std::uint64_t> seen_;
  std::optional<std::size_t> doubted_size_;
};

SourceFactory make(const Options& options) {
  const Settings common = Settings::from(options);
  const PollSettings settings{common, polling::Timetable::from(options, kUsualInterval), Since::from(options, common),
                              options.find<Expression>("next"), options.get<std::size_t>("max_pages")};
  if (settings.max_pages == 0) {
    throw OptionFault("max_pages", "a poll takes at least one page");
  }
  return {[settings](const SourceContext& context) {
            return polling::make_poller(context, settings.timetable, poll_with<Poller>(settings));
          },
          "json"};
}

}  // namespace
}  // namespace levity::http::client

namespace levity::adapters {

SourceComponent http_poll_source() {
  using enum OptionType;
  const std::vector<OptionSpec> own{
      {"next", kExpression,
       "Reads the next page's URL from a page's last message. By default the Link header or a FHIR Bundle has it."},
      {"max_pages", kCount, "The most pages that one poll takes. The next goes on from there.", "1000"},
      http::client::Since::spec(true),
  };
  return {{"http_poll",
           "Fetches a URL again and again, and cuts each response into messages. The format is `json` by default. See "
           "[Calling HTTP servers](../http-client.md#polling).",
           "source:\n  http_poll:\n    url: https://lab.example.org/results\n    every: 5m",
           concatenate({http::client::Settings::specs("For a response to begin, and then for each silence in it."),
                        polling::Timetable::specs(http::client::kUsualEvery), own}),
           "url"},
          http::client::make};
}

}  // namespace levity::adapters
