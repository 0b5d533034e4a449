#include "adapters/adapters.hpp"
#include "adapters/mllp/exchange.hpp"
#include "adapters/net/link.hpp"

namespace levity::mllp {
namespace {

using SteadyClock = std::chrono::steady_clock;

struct DestinationSettings {
  net::Endpoint endpoint;
  Framing framing;
  ExchangeRules rules;
  bool awaits_ack = true;
  bool keep_open = true;
  Duration ack_timeout;
};

class MllpDestination final : public Destination {
 public:
  MllpDestination(const DestinationSettings& settings, const DestinationContext& context)
      : settings_(settings), log_(context.log), link_(settings.endpoint, context), framer_(settings.framing) {}

  std::vector<Report> deliver(std::span<const Outgoing> batch) override {
    std::vector<Report> reports;
    try {
      reports.push_back(send(batch.front().content));
    } catch (const Fault& fault) {
      reports.push_back({Report::Kind::kRefused, "invalid", fault.cause(), fault.detail()});
    }
    // An ACK that comes after its time must not be taken for the next message's.
    if (reports.front().kind == Report::Kind::kUnreachable || !settings_.keep_open) {
      link_.close();
    }
    return reports;
  }

 private:
  /// What this receiver does with a message whose header asks for no reply.
  enum class Habit : std::uint8_t { kUnknown, kAnswers, kStaysSilent };

  Report send(const Bytes& message) {
    const Framing& framing = settings_.framing;
    if (message->find(framing.end) != std::string::npos) {
      throw Fault("the message holds the bytes that end a frame, so the receiver would see it cut short");
    }
    check_link();
    for (bool reused = link_.is_open();; reused = false) {
      Exchange exchange(message, settings_.rules);
      try {
        if (!link_.is_open()) {
          link_.open();
          framer_ = Framer(framing);
        }
        link_.write({framing.start, *message, framing.end});
        return settings_.awaits_ack ? await(exchange) : Report();
      } catch (const net::LinkDown& down) {
        if (auto report = first_report(exchange, framer_.finish())) {
          return std::move(*report);
        }
        // A receiver that closes after each message, or when idle, has not failed. Its close and this write crossed.
        if (!reused || !down.by_peer()) {
          return exchange.unanswered(down.by_peer() ? "closed" : "", down.what());
        }
      }
    }
  }

  /// Reads what has come since the last exchange, which also shows whether the receiver has closed.
  void check_link() {
    try {
      const auto deadline = SteadyClock::now() + settings_.ack_timeout;
      for (std::string_view bytes;
           link_.is_open() && SteadyClock::now() < deadline && !(bytes = link_.read_now()).empty();) {
        for (const Frame& frame : framer_.feed(bytes)) {
          note_late(frame);
        }
      }
      if (link_.superseded()) {
        link_.close();
      }
    } catch (const net::LinkDown&) {
      framer_ = Framer(settings_.framing);
    }
  }

  void note_late(const Frame& frame) {
    habit_ = habit_ == Habit::kStaysSilent ? Habit::kUnknown : habit_;
    if (is_refusal(frame)) {
      log_.warn(
          "a refusal came for a message that already counts as delivered; to wait for it, set `ack: application`");
    }
  }

  std::optional<Report> first_report(Exchange& exchange, const std::vector<Frame>& frames) {
    std::optional<Report> report;
    for (const Frame& frame : frames) {
      if (report || !(report = exchange.take(frame))) {
        note_late(frame);
      }
    }
    return report;
  }

  Duration patience_for(const Exchange& exchange) const {
    constexpr Duration kAtFirst{5000};
    constexpr Duration kWhenKnownSilent{20};
    if (exchange.asks_for_reply() || habit_ == Habit::kAnswers) {
      return settings_.ack_timeout;
    }
    return std::min(settings_.ack_timeout, habit_ == Habit::kUnknown ? kAtFirst : kWhenKnownSilent);
  }

  Report await(Exchange& exchange) {
    const auto deadline = SteadyClock::now() + patience_for(exchange);
    for (auto now = SteadyClock::now(); now < deadline; now = SteadyClock::now()) {
      const std::string_view bytes = link_.read(framer_.unsettled() ? std::min(deadline, now + kAckSilence) : deadline);
      if (auto report = first_report(exchange, bytes.empty() ? framer_.settle() : framer_.feed(bytes))) {
        habit_ = exchange.asks_for_reply() || report->kind != Report::Kind::kDelivered ? habit_ : Habit::kAnswers;
        return std::move(*report);
      }
    }
    if (auto report = first_report(exchange, framer_.finish())) {
      return std::move(*report);
    }
    if (exchange.asks_for_reply() || exchange.heard() || habit_ == Habit::kAnswers) {
      return exchange.unanswered("timeout", "no ACK within ack_timeout");
    }
    habit_ = Habit::kStaysSilent;
    return {.cause = "its header asks for no ACK, and none came"};
  }

  /// An ACK is small, so this much silence means that it is over.
  static constexpr Duration kAckSilence{200};

  DestinationSettings settings_;
  Log log_;
  net::Link link_;
  Framer framer_;
  Habit habit_ = Habit::kUnknown;
};

DestinationFactory make(const Options& options) {
  const auto& ack = options.get<std::string>("ack");
  const DestinationSettings settings{
      net::Endpoint::from(options),
      Framing::from(options),
      {ack == "application", options.get<bool>("match_control_id"), options.get<bool>("accept_unframed")},
      ack != "none",
      options.get<bool>("keep_open"),
      options.get<Duration>("ack_timeout")};
  return {
      [settings](const DestinationContext& context) { return std::make_unique<MllpDestination>(settings, context); },
      {"AE", "AR", "CE", "CR", "timeout", "closed", "invalid"},
      settings.endpoint.listens ? "it listens on one port" : ""};
}

}  // namespace
}  // namespace levity::mllp

namespace levity::adapters {

DestinationComponent mllp_destination() {
  using enum OptionType;
  const std::vector<OptionSpec> own{
      {.name = "ack",
       .type = kChoice,
       .help = "What completes a delivery: CA or AA; only AA; or the write itself, which can lose messages.",
       .fallback = "any",
       .choices = {"any", "application", "none"}},
      {"ack_timeout", kDuration, "After this the connection is dropped, and the message is sent again.", "30s"},
      {"match_control_id", kBoolean, "Believe only an ACK whose MSA-2 is the message's MSH-10.", "true"},
      {"accept_unframed", kBoolean, "Believe an ACK that has no MLLP frame.", "false"},
      {"keep_open", kBoolean, "If false, each message gets a connection of its own.", "true"},
  };
  return {{"mllp",
           "Sends HL7 over MLLP, one message at a time. Its codes for `on_reply` are `AE`, `AR`, `CE`, `CR`, `invalid` "
           "(the "
           "message cannot be framed), `timeout` and `closed`. See [MLLP](../mllp.md).",
           "destinations:\n  ehr:\n    mllp:\n      connect: ehr.example.org:2575",
           concatenate({net::Endpoint::specs(), own, mllp::Framing::specs()})},
          mllp::make};
}

}  // namespace levity::adapters
