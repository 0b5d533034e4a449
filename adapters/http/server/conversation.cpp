#include "adapters/http/server/conversation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "adapters/http/server/replies.hpp"
#include "adapters/http/server/wire.hpp"
#include "engine/support/text.hpp"

namespace levity::http::server {
namespace {

using SteadyClock = std::chrono::steady_clock;

/// What a byte of body adds to its request's time: a second for each 4 KiB.
constexpr std::chrono::nanoseconds kTimeForByte = std::chrono::nanoseconds(std::chrono::seconds(1)) / (4 * 1024);
/// Many clients read no reply until they have sent all, and would see only a reset. So a body that is refused is still
/// read. Where the connection then closes, this much silence ends that.
constexpr Duration kLastSilence{500};

class HttpConversation final : public net::Conversation {
 public:
  HttpConversation(Site& site, Client client) : site_(site), client_(std::move(client)), patience_(site.read_timeout) {}

  void received(std::string_view bytes, Done done) override {
    if (reader_.in_request()) {
      // Only time spent waiting for the client counts, not time for which the engine has paused reading.
      patience_ -= SteadyClock::now() - waiting_since_;
    }
    reader_.feed(bytes);
    go_on(std::move(done));
  }

  std::optional<Duration> begin_wait() override {
    waiting_since_ = SteadyClock::now();
    if (!reader_.in_request()) {
      return std::nullopt;
    }
    const auto patience = std::chrono::ceil<Duration>(patience_);
    return closing_ ? std::min(patience, kLastSilence) : patience;
  }

  void silence(Done done) override {
    time_out();
    done(std::exchange(output_, {}));
  }

  std::string_view hopeless() const override { return over_ ? "the last reply has been given" : ""; }

  bool owes_more() const override { return has_more_ && !over_; }

  void go_on(Done done) override {
    done_ = std::move(done);
    has_more_ = false;
    try {
      advance();
    } catch (const Refusal& refusal) {
      give_up(refusal);
    }
    if (!awaits_channel_) {
      send();
    }
  }

  void unheard() override { over_ = true; }
  void stopping() override { closing_ = true; }

  void ended(const std::string& cause, Done done) override {
    if (reader_.in_request() && !refused_ && !over_) {
      complain("it was never finished: " + cause);
    }
    over_ = true;
    done({});
  }

  std::size_t pending() const override { return reader_.body_size() + reader_.unread(); }

 private:
  /// Reads until it needs more bytes, or the channel's reply.
  void advance() {
    while (!over_ && !awaits_channel_) {
      const std::size_t kept = reader_.body_size();
      const RequestReader::Event event = reader_.next();
      if (reader_.body_size() > kept) {
        const auto earned = kTimeForByte * static_cast<std::int64_t>(reader_.body_size() - kept);
        patience_ = std::min<SteadyClock::duration>(patience_ + earned, site_.read_timeout);
      }
      switch (event) {
        case RequestReader::Event::kHead:
          take_head();
          break;
        case RequestReader::Event::kOverflow:
          refuse(body_too_large(*admission_.route));
          break;
        case RequestReader::Event::kEnd:
          take_request();
          break;
        case RequestReader::Event::kNone:
          if (patience_.count() <= 0) {
            time_out();
          }
          return;
      }
    }
  }

  void take_head() {
    const Head& head = reader_.head();
    const std::string expected = head.http_1_0 ? "" : ascii_lower(head.header("expect").value_or(""));
    const bool holds_back = head.has_body && !expected.empty();
    closing_ = closing_ || !head.keep_alive;
    try {
      site_.router.admit(head, client_, admission_);
      if (!expected.empty() && expected != "100-continue") {
        throw Refusal(kExpectationFailed, "the only expectation that can be met is 100-continue");
      }
    } catch (const Refusal& refusal) {
      // A client that holds its body back may send it or not, so nothing that follows can be made out.
      holds_back ? give_up(refusal) : refuse(refusal);
      return;
    }
    reader_.keep_body(admission_.route->settings.max_size);
    output_ += holds_back ? kContinue : "";
  }

  void take_request() {
    patience_ = site_.read_timeout;
    Admission admission = std::exchange(admission_, {});
    if (std::exchange(refused_, false)) {
      over_ = closing_;
      return;
    }
    if (admission.route->stopped) {
      closing_ = true;
      finish(unavailable_reply("the channel is stopping"));
      return;
    }
    awaits_channel_ = true;
    hand_over({reader_.head(), client_, std::move(admission), reader_.take_body()}, site_.offload,
              [this](const HttpReply& reply) {
                awaits_channel_ = false;
                has_more_ = reader_.unread() > 0;
                finish(reply);
                send();
              });
  }

  /// Replies to the request in hand. The rest of it is read and passed over.
  void refuse(const Refusal& refusal) {
    if (std::exchange(refused_, true)) {
      return;
    }
    complain(fmt::format("{} ({})", refusal.cause(), refusal.status()));
    closing_ = closing_ || refusal.status() == kTooLarge;
    write_reply(output_, refusal_reply(refusal), reader_.head(), closing_, site_.clock());
  }

  void give_up(const Refusal& refusal) {
    closing_ = true;
    refuse(refusal);
    over_ = true;
  }

  void time_out() { give_up({kRequestTimeout, "the request did not arrive within read_timeout"}); }

  void finish(const HttpReply& reply) {
    write_reply(output_, reply, reader_.head(), closing_, site_.clock());
    over_ = closing_;
  }

  void send() { std::exchange(done_, nullptr)(std::exchange(output_, {})); }

  void complain(const std::string& cause) {
    net::Complaints& complaints = admission_.route ? admission_.route->complaints : site_.complaints;
    complaints.warn(fmt::format("turned away a request from {}: {}", client_.address.host, cause));
  }

  Site& site_;
  Client client_;
  RequestReader reader_;
  Admission admission_;
  std::string output_;
  Done done_;
  /// How much longer it will wait for the request in hand.
  SteadyClock::duration patience_;
  SteadyClock::time_point waiting_since_;
  /// The request in hand has had its reply.
  bool refused_ = false;
  bool awaits_channel_ = false;
  /// Bytes of further requests have arrived, and have not been looked at.
  bool has_more_ = false;
  /// The request in hand is the last.
  bool closing_ = false;
  bool over_ = false;
};

}  // namespace

std::unique_ptr<net::Conversation> make_conversation(Site& site, Client client) {
  return std::make_unique<HttpConversation>(site, std::move(client));
}

}  // namespace levity::http::server
