#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <iterator>
#include <utility>

#include "adapters/adapters.hpp"
#include "adapters/net/frame_clock.hpp"
#include "adapters/net/keeper.hpp"
#include "adapters/polling/arrivals.hpp"
#include "adapters/tcp/arrivals.hpp"

namespace levity::tcp {
namespace {

struct SourceSettings {
  Framing framing;
  Duration frame_timeout;
  bool frames_replies = true;
  /// As they are sent.
  std::optional<std::string> ack = {};
  std::optional<std::string> nak = {};

  /// Throws Fault.
  std::string as_sent(std::string_view reply) const {
    return frames_replies ? framing.wrap(reply) : std::string(reply);
  }
};

class TcpConversation final : public net::Conversation {
 public:
  TcpConversation(const SourceSettings& settings, const SourceContext& context, net::Keeper& keeper,
                  const net::Peer& peer)
      : settings_(settings),
        context_(context),
        keeper_(keeper),
        peer_(peer),
        name_(peer.address.text()),
        framer_(settings.framing),
        clock_(settings.frame_timeout) {}

  void received(std::string_view bytes, Done done) override {
    const bool was_in_frame = framer_.in_frame();
    std::vector<Frame> frames = framer_.feed(bytes);
    if (clock_.end_wait(was_in_frame && frames.empty())) {
      hopeless_ = kTimedOut;
    }
    if (framer_.lost()) {
      hopeless_ = "what should have been a length was none";
    }
    take(std::move(frames), std::move(done));
  }

  std::optional<Duration> begin_wait() override {
    const Duration left = clock_.begin_wait();
    return framer_.in_frame() ? std::optional(left) : std::nullopt;
  }

  void silence(Done done) override {
    hopeless_ = kTimedOut;
    done("");
  }

  void ended(const std::string& cause, Done done) override {
    std::vector<Frame> frames = framer_.finish(cause == net::kPeerClosed);
    const bool usual = cause == net::kPeerClosed || cause == net::kEngineStopping;
    if (!usual && (heard_ || !frames.empty())) {
      context_.log.info(fmt::format("connection with {} ended: {}", name_, cause));
    }
    closed_by_peer_ = cause == net::kPeerClosed;
    take(std::move(frames), std::move(done));
  }

  void unheard() override {
    unheard_ = true;
    context_.log.warn(name_ + " took no replies within write_timeout; its messages are stored, but no longer answered");
  }

  void stopping() override { keeper_.stop(); }

  bool owes_more() const override { return !frames_.empty(); }
  void go_on(Done done) override { take({}, std::move(done)); }
  std::string_view hopeless() const override { return hopeless_; }
  std::size_t pending() const override { return framer_.pending(); }

  /// A sender that gets no replies takes a close in good order for success, even of a message that it has yet to send.
  bool resets() const override {
    const bool by_close = settings_.framing.kind == Framing::Kind::kClose;
    return !settings_.ack && !context_.intake.answers() && (spoiled_ || (by_close && !closed_by_peer_));
  }

 private:
  static constexpr std::string_view kTimedOut = "a frame was not finished within frame_timeout";

  /// A frame that is being stored.
  struct Owed {
    /// Of its first arrival.
    std::size_t index;
    /// It ended, so its sender may wait for a reply.
    bool ended;
    std::string rejection;
  };

  void take(std::vector<Frame> frames, Done done) {
    // An empty frame keeps the connection alive.
    std::erase_if(frames, [](const Frame& frame) { return frame.kind == Frame::Kind::kWhole && frame.size == 0; });
    std::ranges::move(frames, std::back_inserter(frames_));
    if (frames_.empty()) {
      done("");
      return;
    }
    heard_ = true;
    done_ = std::move(done);
    // Requests go one at a time, so that their answers keep their order.
    polling::Load load;
    do {
      add_first_frame(load);
    } while (!frames_.empty() && !load.full() && !context_.intake.answers());
    arrivals_ = load.take();
    if (context_.intake.answers() && arrivals_.front().kind == Arrival::Kind::kMessage) {
      context_.intake.ask(std::move(arrivals_.front()), [this](const Response& response) { answer(response); });
    } else {
      submit();
    }
  }

  void add_first_frame(polling::Load& load) {
    const Frame::Kind kind = frames_.front().kind;
    std::vector<Arrival> arrivals = arrivals_of(std::move(frames_.front()), settings_.framing, context_, peer_);
    frames_.pop_front();
    const bool rejected = arrivals.front().kind == Arrival::Kind::kRejected;
    owed_.push_back({count_, kind == Frame::Kind::kWhole || kind == Frame::Kind::kOversize,
                     rejected ? arrivals.front().cause : ""});
    count_ += arrivals.size();
    for (Arrival& arrival : arrivals) {
      load.add(std::move(arrival));
    }
  }

  void submit() {
    if ((settings_.nak && !unheard_) || context_.intake.answers()) {
      context_.intake.submit(std::move(arrivals_), [this](const Receipt& receipt) { settle(receipt); });
      return;
    }
    const auto settled = [this](const Receipt& receipt) {
      if (!receipt.stored) {
        give_up("its messages could not be stored");
      }
      settle(receipt);
    };
    keeper_.keep(
        {[this](Reply reply) { context_.intake.submit(arrivals_, std::move(reply)); }, settled, count_, name_});
  }

  void settle(const Receipt& receipt) {
    std::string replies;
    for (const Owed& owed : owed_) {
      if (!owed.rejection.empty()) {
        spoiled_ = true;
        context_.log.warn(
            fmt::format("rejected from {}: {}{}", name_, owed.rejection,
                        receipt.stored ? fmt::format("; kept as message {}", receipt.first_id + owed.index) : ""));
      }
      if (owed.ended && !mute_) {
        replies += receipt.stored && owed.rejection.empty() ? settings_.ack.value_or("") : refusal();
      }
    }
    reply(std::move(replies));
  }

  void answer(const Response& response) {
    const bool answered = response.kind == Response::Kind::kAnswered;
    const bool has_content = response.content && !response.content->empty();
    std::string bytes;
    try {
      if (has_content && (answered || response.kind == Response::Kind::kRefused)) {
        bytes = settings_.as_sent(*response.content);
      } else if (answered) {
        bytes = settings_.ack ? *settings_.ack : settings_.as_sent("");
      } else {
        bytes = refusal();
      }
    } catch (const Fault& fault) {
      context_.log.warn(fmt::format("the answer to message {} cannot be sent: {}", response.id, fault.cause()));
      bytes = refusal();
    }
    reply(std::move(bytes));
  }

  /// If it said nothing and went on, the next frame's reply would pass for this one's.
  std::string refusal() {
    if (!settings_.nak && (settings_.ack || context_.intake.answers())) {
      give_up("there is no `nak` with which to refuse a message");
    }
    return settings_.nak.value_or("");
  }

  void give_up(std::string_view cause) {
    hopeless_ = cause;
    spoiled_ = true;
    mute_ = true;
    if (context_.intake.answers()) {
      frames_.clear();
    }
  }

  void reply(std::string bytes) {
    owed_.clear();
    arrivals_.clear();
    count_ = 0;
    std::exchange(done_, nullptr)(std::move(bytes));
  }

  const SourceSettings& settings_;
  const SourceContext& context_;
  net::Keeper& keeper_;
  net::Peer peer_;
  std::string name_;
  Framer framer_;
  net::FrameClock clock_;
  std::deque<Frame> frames_;
  /// These three are about the frames that are being stored.
  std::vector<Owed> owed_;
  std::vector<Arrival> arrivals_;
  std::size_t count_ = 0;
  Done done_;
  std::string_view hopeless_;
  bool heard_ = false;
  bool unheard_ = false;
  bool closed_by_peer_ = false;
  /// Something that was sent is not passed on.
  bool spoiled_ = false;
  bool mute_ = false;
};

std::optional<std::string> fixed_reply(const Options& options, const std::string& name,
                                       const SourceSettings& settings) {
  try {
    return options.has(name) ? std::optional(settings.as_sent(options.get<std::string>(name))) : std::nullopt;
  } catch (const Fault& fault) {
    throw OptionFault(name, fault.cause(), "the frame is added to it, unless `frame_replies: false`");
  }
}

SourceFactory make(const Options& options) {
  SourceSettings settings{Framing::from(options), options.get<Duration>("frame_timeout"),
                          options.get<bool>("frame_replies")};
  settings.ack = fixed_reply(options, "ack", settings);
  settings.nak = fixed_reply(options, "nak", settings);
  net::ServerSettings server = net::ServerSettings::from(options);
  server.endpoint.ends_by_close = settings.framing.kind == Framing::Kind::kClose;
  const auto open = [settings, server](const SourceContext& context) {
    net::ServerSettings own = server;
    own.endpoint.one_way = !settings.ack && !settings.nak && !context.intake.answers();
    const auto keeper = std::make_shared<net::Keeper>(context);
    return net::make_server(own, context, [settings, context, keeper](const net::Peer& peer) {
      return std::make_unique<TcpConversation>(settings, context, *keeper, peer);
    });
  };
  return {.open = open, .can_answer = true};
}

}  // namespace
}  // namespace levity::tcp

namespace levity::adapters {

SourceComponent tcp_source() {
  using enum OptionType;
  const std::vector<OptionSpec> own{
      {"ack", kText, "The reply to each message, once it is synced to disk. By default there is none."},
      {"nak", kText, "The reply to a message that is rejected or cannot be stored, and to a request that fails."},
      {"frame_replies", kBoolean, "If false, replies are sent with no frame around them.", "true"},
      {"frame_timeout", kDuration, "How long one frame may take to arrive.", "5m"},
  };
  return {{"tcp", "Takes messages of any format over TCP. The channel names the `format`. See [TCP](../tcp.md).",
           "source:\n  tcp:\n    listen: 0.0.0.0:6668\n    framing: delimiter\n    frame_end: 0A\nformat: json",
           concatenate({net::ServerSettings::specs(), tcp::Framing::specs(), own})},
          tcp::make};
}

}  // namespace levity::adapters
