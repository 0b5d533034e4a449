#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "adapters/http/client/client.hpp"
#include "adapters/polling/feed.hpp"

/// What the two sources have in common.
namespace levity::http::client {

/// The `since:` block: where `meta.since` in the URL and headers comes from.
struct Since {
  std::string start;
  /// Without one it is a time.
  std::optional<Expression> cursor;
  Duration overlap;

  static OptionSpec spec(bool by_time);
  /// Throws OptionFault unless the block and `meta.since` are both there, or neither.
  static std::optional<Since> from(const Options& options, const Settings& settings);
};

/// An expression's text for a message of the channel. Throws Fault.
std::string read_from(const Arrival& arrival, const Expression& expression, const polling::Feed& feed);

/// From the last of `arrivals` that gives one. Any that fails here has its own outcome in the channel.
std::optional<std::string> cursor_after(const std::vector<Arrival>& arrivals, const Expression& cursor,
                                        const polling::Feed& feed);

/// A poll by a `Poller`, which is made on the source's thread since it reads its bookmarks.
template <typename Poller, typename PollerSettings>
polling::Poll poll_with(const PollerSettings& settings) {
  return [settings, poller = std::shared_ptr<Poller>()](polling::Feed& feed) mutable {
    if (!poller) {
      poller = std::make_shared<Poller>(settings, feed);
    }
    return poller->poll(feed);
  };
}

/// Takes a body that is meant for the channel.
class BodyListener : public curl::Listener {
 public:
  explicit BodyListener(const polling::Feed& feed) : feed_(feed) {}

  /// These throw Denial for a response that is neither a success nor `304 Not Modified`, and for a web page.
  bool head(const curl::Head& head) final;
  bool body(std::string_view bytes) final;

  /// Its status is 0 until it has come.
  const curl::Head& start() const { return start_; }
  Deadline answered() const { return answered_; }
  bool unchanged() const;
  bool has_body() const { return has_body_; }

 protected:
  virtual void begin() = 0;
  virtual void take(std::string_view bytes) = 0;

 private:
  const polling::Feed& feed_;
  curl::Head start_;
  Deadline answered_;
  bool has_body_ = false;
  bool has_text_ = false;
};

/// Asks on a source's thread.
class Fetcher {
 public:
  /// After a fault that needs a person, it stays away for `rest`.
  Fetcher(const Settings& settings, const polling::Feed& feed, Duration rest);

  /// Throws Fault and TryLater.
  curl::Request request(const std::string& since) const;

  /// Throws TryLater, as polling::StayAway where it knows for how long.
  void fetch(curl::Request request, Duration silence, BodyListener& listener);

  /// Logs the cause as an error, once, and throws polling::StayAway.
  [[noreturn]] void give_up(const std::string& cause, Duration pause = {});
  void went_well() { client_.went_well(); }

 private:
  polling::Feed::Context context_;
  Duration rest_;
  Client client_;
};

}  // namespace levity::http::client
