#include <algorithm>
#include <utility>

#include "adapters/adapters.hpp"
#include "adapters/http/client/events.hpp"
#include "adapters/http/client/fetcher.hpp"
#include "adapters/http/client/target.hpp"
#include "adapters/polling/arrivals.hpp"
#include "adapters/polling/poller.hpp"

namespace levity::http::client {
namespace {

constexpr const char* kIdKey = "last event id";
constexpr const char* kSinceKey = "since";
constexpr const char* kTooLarge = "an event is larger than max_size";

struct FollowSettings {
  Settings common;
  std::optional<Since> since;
  Duration silence;
  Duration reconnect_delay;
  std::size_t max_size = 0;
};

/// Where the stream goes on after what is stored.
struct Position {
  std::string id;
  std::string since;

  bool operator==(const Position&) const = default;
};

/// Stores the events of one response as they come, each with the position that follows it.
class Stream final : public BodyListener {
 public:
  Stream(const FollowSettings& settings, polling::Feed& feed, Position& stored)
      : BodyListener(feed), settings_(settings), feed_(feed), stored_(stored), reached_(stored) {}

  void lull() override {
    if (reader_) {
      reached_.id = reader_->last_id();
    }
    if (load_.empty() && reached_ == stored_) {
      return;
    }
    std::vector<Arrival> arrivals = load_.take();
    advance_cursor(arrivals);
    feed_.store(std::move(arrivals), {{kIdKey, reached_.id}, {kSinceKey, reached_.since}});
    stored_ = reached_;
  }

  void finish() {
    if (reader_) {
      reader_->finish(is_framed(start()), [&](Event event) { add(std::move(event)); });
    }
    lull();
  }

  bool began() const { return reader_.has_value(); }
  std::optional<Duration> retry() const { return reader_ ? reader_->retry() : std::nullopt; }

 private:
  void begin() override {
    using enum EventReader::Framing;
    reader_.emplace(media_type(start()) == "text/event-stream" ? kEvents : kLines, settings_.max_size, stored_.id);
  }

  void take(std::string_view bytes) override {
    feed_.moving();
    if (reader_) {
      reader_->feed(bytes, [&](Event event) { add(std::move(event)); });
    }
  }

  void add(Event event) {
    Arrival arrival{share(std::move(event.data))};
    if (reader_ && !event.type.empty()) {
      arrival.meta = {{"event", as_utf8(event.type)}, {"event_id", as_utf8(reader_->last_id())}};
    }
    if (event.too_large) {
      arrival.kind = Arrival::Kind::kRejected;
      arrival.cause = kTooLarge;
      feed_.context().log.warn(arrival.cause + ", so only its start is stored, as rejected");
    }
    load_.add(std::move(arrival));
    if (load_.full()) {
      lull();
    }
  }

  void advance_cursor(const std::vector<Arrival>& arrivals) {
    if (settings_.since && settings_.since->cursor) {
      reached_.since = cursor_after(arrivals, *settings_.since->cursor, feed_).value_or(reached_.since);
    }
  }

  const FollowSettings& settings_;
  polling::Feed& feed_;
  Position& stored_;
  Position reached_;
  std::optional<EventReader> reader_;
  polling::Load load_;
};

class Follower {
 public:
  Follower(const FollowSettings& settings, polling::Feed& feed)
      : settings_(settings),
        fetcher_(settings.common, feed, std::max(settings.reconnect_delay, kRestAfterDenial)),
        position_{feed.recall(kIdKey).value_or(""), feed.recall(kSinceKey).value_or("")},
        delay_(settings.reconnect_delay) {}

  polling::Next poll(polling::Feed& feed) {
    Stream stream(settings_, feed, position_);
    try {
      fetcher_.fetch(request(), settings_.silence, stream);
    } catch (const curl::Failure& failure) {
      stream.lull();
      throw polling::StayAway(failure.what(), stream.began() ? ended(stream) : Duration());
    }
    stream.finish();
    return polling::Next::more(ended(stream));
  }

 private:
  static constexpr Duration kRestAfterDenial = BackOff::kLongest;

  curl::Request request() const {
    const bool first = settings_.since && position_.since.empty();
    curl::Request request = fetcher_.request(first ? settings_.since->start : position_.since);
    offer_header(request, "Accept", "text/event-stream, application/x-ndjson, */*");
    offer_header(request, "Accept-Encoding", "identity");  // A server that compresses holds events back.
    offer_header(request, "Cache-Control", "no-cache");
    if (!position_.id.empty()) {
      std::erase_if(request.headers, [](const auto& header) { return ascii_lower(header.first) == "last-event-id"; });
      request.headers.emplace_back("Last-Event-ID", position_.id);
    }
    return request;
  }

  /// How long to wait before the next request.
  Duration ended(const Stream& stream) {
    fetcher_.went_well();
    if (const auto retry = stream.retry()) {
      delay_ = std::clamp<Duration>(*retry, BackOff::kShortest, kLongestPause);
    }
    return delay_;
  }

  FollowSettings settings_;
  Fetcher fetcher_;
  Position position_;
  Duration delay_;
};

SourceFactory make(const Options& options) {
  const Settings common = Settings::from(options);
  const FollowSettings settings{common, Since::from(options, common), options.get<Duration>("silence_timeout"),
                                options.get<Duration>("reconnect_delay"), message_size(options, "max_size")};
  return {[settings](const SourceContext& context) {
            return polling::make_poller(context, {settings.reconnect_delay}, poll_with<Follower>(settings));
          },
          "json"};
}

}  // namespace
}  // namespace levity::http::client

namespace levity::adapters {

SourceComponent http_stream_source() {
  using enum OptionType;
  const std::vector<OptionSpec> own{
      http::client::Since::spec(false),
      {"silence_timeout", kDuration, "When not even a keep-alive comes for this long, it connects again.", "5m"},
      {"reconnect_delay", kDuration, "The pause after a response ends, unless the server sends a `retry`.", "1s"},
      {"max_size", kSize, "A larger event or line is stored as rejected, with only its start.", "16MiB"},
  };
  return {{"http_stream",
           "Follows a response that never ends: server-sent events, or lines such as JSON Lines. The format is `json` "
           "by default. See [Calling HTTP servers](../http-client.md#following-a-stream).",
           "source:\n  http_stream:\n    url: https://monitors.example.org/events",
           concatenate({http::client::Settings::specs("For the response to begin."), own}), "url"},
          http::client::make};
}

}  // namespace levity::adapters
