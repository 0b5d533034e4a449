#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "adapters/adapters.hpp"
#include "adapters/mllp/exchange.hpp"
#include "adapters/mllp/unconfirmed.hpp"
#include "adapters/net/link.hpp"

namespace levity::mllp {
namespace {

using SteadyClock = std::chrono::steady_clock;

/// An ACK is small, so this much silence means that it is over.
constexpr Duration kAckSilence{200};
/// The wait for an ACK that was not asked for: to the first ACK that is passed on, and once the receiver is known to
/// send none.
constexpr Duration kUnaskedOfAck{5000};
constexpr Duration kUnaskedLater{20};
/// How often an idle connection is read while a refusal may still come.
constexpr Duration kBetweenLooks{500};
constexpr const char* kUnplaced = "a refusal came that names no recent message; `ack: application` waits for each";
constexpr const char* kSilent = "its header asks for no ACK, and none came";

struct DestinationSettings {
  net::Endpoint endpoint;
  Framing framing;
  ExchangeRules rules;
  bool awaits_ack = true;
  bool keep_open = true;
  Duration ack_timeout;
  Duration refusal_timeout;
};

class MllpDestination final : public Destination {
 public:
  MllpDestination(const DestinationSettings& settings, const DestinationContext& context)
      : settings_(settings), context_(context), link_(settings.endpoint, context), framer_(settings.framing) {}

  std::vector<Report> deliver(std::span<const Outgoing> batch) override {
    std::vector<Report> reports;
    Report& report = reports.emplace_back();
    try {
      report = send(batch.front());
    } catch (const Fault& fault) {
      report = {Report::Kind::kRefused, "invalid", fault.cause(), fault.detail()};
    }
    report.provisional = report.kind == Report::Kind::kDelivered && report.code != "AA";
    // An ACK that comes after its time must not be taken for the next message's.
    if (report.kind == Report::Kind::kUnreachable) {
      hang_up();
    }
    return reports;
  }

  std::optional<Time> due() const override {
    if (!refusals_.empty() || (!settings_.keep_open && link_.is_open())) {
      return Time();
    }
    return unconfirmed_.empty() ? std::nullopt : std::optional(next_look_);
  }

  void wake() override {
    attend();
    report_refusals();
    next_look_ = context_.clock() + kBetweenLooks;
  }

  void finish() override {
    close_in_order();
    report_refusals();
  }

 private:
  /// What this receiver does where it need not answer, or has answered already.
  enum class Habit : std::uint8_t { kUnknown, kAnswers, kStaysSilent };

  Report send(const Outgoing& outgoing) {
    const Bytes& message = outgoing.content;
    const Framing& framing = settings_.framing;
    if (message->find(framing.end) != std::string::npos) {
      throw Fault("the message holds the bytes that end a frame, so the receiver would see it cut short");
    }
    attend();
    ExchangeRules rules = settings_.rules;
    rules.needs_response = outgoing.deadline.has_value();
    rules.wants_follow_up = context_.wants_replies;
    const bool is_hl7 = outgoing.context.message.document->format() == "hl7";
    const Exchange fresh = is_hl7 ? Exchange(message, rules) : Exchange(rules);
    avoid_repeated_id(fresh.control_id());
    key_ = outgoing.key;
    link_.limit(outgoing.deadline);
    for (bool reused = link_.is_open();; reused = false) {
      Exchange exchange = fresh;
      bool written = false;
      try {
        if (!reused) {
          link_.open();
        }
        link_.write({framing.start, *message, framing.end});
        written = true;
        if (!settings_.awaits_ack) {
          unconfirmed_.add({exchange.control_id(), key_});
          return {};
        }
        return await(exchange, outgoing.deadline.value_or(Deadline::max()));
      } catch (const net::LinkDown& down) {
        if (auto report = last_word(exchange, down, written)) {
          return std::move(*report);
        }
        if (!reused && written && down.end() == net::LinkDown::End::kClosedAfterReading && is_silent(exchange)) {
          return {.cause = kSilent};
        }
        // A receiver that closes after each message, or when idle, has not failed. Its close and this write crossed.
        if (!reused || !down.allows_redial(rules.needs_response, written) || exchange.heard()) {
          return exchange.unanswered(down.by_peer() ? "closed" : "", down.what());
        }
      }
    }
  }

  /// An ACK for an earlier message with this id could not be told from this one's. A peer that dials may not come back
  /// soon.
  void avoid_repeated_id(const std::string& id) {
    const bool repeated = (std::exchange(last_id_, id) == id || unconfirmed_.holds(id)) && !id.empty();
    if (repeated && settings_.awaits_ack && !settings_.endpoint.listens) {
      close_in_order();
    } else if (repeated) {
      unconfirmed_.forget_unless_due(id);
    }
  }

  /// What a connection that has ended still says about the message. One that was not all written can only be refused.
  std::optional<Report> last_word(Exchange& exchange, const net::LinkDown& down, bool written) {
    std::vector<Frame> frames = framer_.feed(down.unread());
    std::ranges::move(framer_.finish(), std::back_inserter(frames));
    auto report = first_report(exchange, frames);
    hang_up();
    return report && (written || report->kind == Report::Kind::kRefused) ? std::move(report) : std::nullopt;
  }

  /// Nothing that one connection said may count on the next.
  void hang_up() {
    link_.close();
    framer_ = Framer(settings_.framing);
    unconfirmed_ = {};
  }

  /// Closes, but first waits for the application ACK that is due after the last CA.
  void close_in_order() {
    check_link();
    try {
      while (unconfirmed_.ends_committed() && follow_ups_ != Habit::kStaysSilent &&
             SteadyClock::now() < follow_up_by_) {
        note_late(framer_.feed(link_.read(follow_up_by_)));
        if (follow_up_is_sure_ && follow_ups_ == Habit::kUnknown && SteadyClock::now() >= follow_up_by_) {
          follow_ups_ = Habit::kStaysSilent;
        }
      }
    } catch (const net::LinkDown&) {
      note_late(framer_.finish());
    }
    hang_up();
  }

  /// What is due between two messages.
  void attend() { settings_.keep_open ? check_link() : close_in_order(); }

  /// Reads what has come since the last exchange, which also shows whether the receiver has closed.
  void check_link() {
    if (!link_.is_open()) {
      return;
    }
    try {
      const auto deadline = SteadyClock::now() + settings_.ack_timeout;
      for (auto bytes = link_.read_now(); !bytes.empty(); bytes = link_.read_now()) {
        note_late(framer_.feed(bytes));
        if (SteadyClock::now() >= deadline) {
          hang_up();
          return;
        }
      }
      note_late(framer_.settle());
      if (link_.superseded()) {
        hang_up();
      }
    } catch (const net::LinkDown&) {
      note_late(framer_.finish());
      hang_up();
    }
  }

  void note_late(const std::vector<Frame>& frames) {
    for (const Frame& frame : frames) {
      if (!settle_earlier(frame, nullptr)) {
        note_stray(frame);
      }
    }
  }

  /// Returns whether the frame is an ACK for a message that counts as delivered already.
  bool settle_earlier(const Frame& frame, const std::string* in_hand) {
    const auto ack = unconfirmed_.empty() ? std::nullopt : ack_in(frame.bytes);
    const auto earlier = ack ? unconfirmed_.settle(*ack, in_hand) : std::nullopt;
    if (!ack || !earlier) {
      return false;
    }
    if (earlier->committed) {
      follow_ups_ = Habit::kAnswers;
    } else {
      doubt_silence();
    }
    if (!ack->is_positive()) {
      refusals_.emplace_back(earlier->key, report_of(*ack, frame.bytes));
    }
    return true;
  }

  /// A frame that is about no message that is remembered.
  void note_stray(const Frame& frame) {
    doubt_silence();
    if (const auto ack = ack_in(frame.bytes); ack && !ack->is_positive()) {
      context_.log.error(kUnplaced);
    }
  }

  void doubt_silence() { std::ranges::replace(habits_, Habit::kStaysSilent, Habit::kUnknown); }

  /// The lane knows of a delivery only once `deliver` has returned.
  void report_refusals() {
    for (auto& [key, refusal] : std::exchange(refusals_, {})) {
      if (!context_.refused_late || !context_.refused_late(key, std::move(refusal))) {
        context_.log.error(kUnplaced);
      }
    }
  }

  std::optional<Report> first_report(Exchange& exchange, const std::vector<Frame>& frames) {
    std::optional<Report> report;
    for (const Frame& frame : frames) {
      if (settle_earlier(frame, report ? nullptr : &exchange.control_id())) {
        continue;
      }
      std::optional<Report> taken = report ? std::nullopt : exchange.take(frame);
      if (!taken) {
        note_stray(frame);
        continue;
      }
      if (taken->code == "CA") {
        expect_follow_up(exchange, taken->reply);
      }
      if (!exchange.asks_for_reply() && taken->kind == Report::Kind::kDelivered) {
        habit(exchange) = Habit::kAnswers;
      }
      report = std::move(taken);
    }
    return report;
  }

  void expect_follow_up(const Exchange& exchange, const std::string& commit) {
    unconfirmed_.add({ack_in(commit).value_or(hl7::Ack()).control_id, key_, true, exchange.follow_ups().on_success});
    follow_up_by_ = after(exchange.follow_ups().on_error ? settings_.refusal_timeout : Duration());
    follow_up_is_sure_ = exchange.follow_ups().on_success;
  }

  /// A receiver that answers every other message still does not answer an ACK.
  Habit& habit(const Exchange& exchange) { return habits_.at(exchange.sends_ack() ? 1 : 0); }

  /// Whether nothing has come back, and nothing need come.
  bool is_silent(const Exchange& exchange) {
    return !exchange.asks_for_reply() && habit(exchange) != Habit::kAnswers && !exchange.heard() &&
           framer_.pending() == 0;
  }

  Duration patience_for(const Exchange& exchange) {
    const bool first = habit(exchange) == Habit::kUnknown;
    if (!is_silent(exchange) || (first && !exchange.sends_ack())) {
      return settings_.ack_timeout;
    }
    const Duration later = exchange.asks_for_refusal() ? settings_.refusal_timeout : kUnaskedLater;
    return std::min(settings_.ack_timeout, first ? kUnaskedOfAck : later);
  }

  std::optional<Report> listen_until(SteadyClock::time_point deadline, Exchange& exchange) {
    for (auto now = SteadyClock::now(); now < deadline; now = SteadyClock::now()) {
      const std::string_view bytes = link_.read(framer_.unsettled() ? std::min(deadline, now + kAckSilence) : deadline);
      const bool over = bytes.empty() && SteadyClock::now() >= now + kAckSilence;
      if (auto report = first_report(exchange, over ? framer_.settle() : framer_.feed(bytes))) {
        return report;
      }
    }
    return std::nullopt;
  }

  Report await(Exchange& exchange, Deadline latest) {
    const Deadline deadline = std::min(latest, after(settings_.ack_timeout));
    do {
      if (auto report = listen_until(std::min(deadline, SteadyClock::now() + patience_for(exchange)), exchange)) {
        return std::move(*report);
      }
      // A dead link is silent too, so silence counts only once the receiver's TCP has taken every byte.
      if (is_silent(exchange) && link_.flushed()) {
        habit(exchange) = Habit::kStaysSilent;
        unconfirmed_.add({exchange.control_id(), key_});
        return {.cause = kSilent};
      }
    } while (SteadyClock::now() < deadline);
    if (auto report = first_report(exchange, framer_.finish())) {
      return std::move(*report);
    }
    return exchange.unanswered(
        "timeout", deadline == latest ? "no response within the reply's timeout" : "no ACK within ack_timeout");
  }

  DestinationSettings settings_;
  DestinationContext context_;
  net::Link link_;
  Framer framer_;
  std::string last_id_;
  /// Of the message in hand.
  std::uint64_t key_ = 0;
  Unconfirmed unconfirmed_;
  /// Late ones, by key, that the lane has not been given yet.
  std::vector<std::pair<std::uint64_t, Report>> refusals_;
  Time next_look_;
  /// Whether application ACKs follow CA, until when the last may, and whether its header asks for one in any case.
  Habit follow_ups_ = Habit::kUnknown;
  Deadline follow_up_by_;
  bool follow_up_is_sure_ = false;
  std::array<Habit, 2> habits_{};
};

DestinationFactory make(const Options& options) {
  const auto& ack = options.get<std::string>("ack");
  net::Endpoint endpoint = net::Endpoint::from(options);
  endpoint.one_way = ack == "none";
  const DestinationSettings settings{
      endpoint,
      Framing::from(options),
      {ack == "application", options.get<bool>("match_control_id"), options.get<bool>("accept_unframed")},
      ack != "none",
      options.get<bool>("keep_open"),
      options.get<Duration>("ack_timeout"),
      options.get<Duration>("refusal_timeout")};
  return {
      .open = [settings](
                  const DestinationContext& context) { return std::make_unique<MllpDestination>(settings, context); },
      .codes = {"AE", "AR", "CE", "CR", "timeout", "closed", "invalid"},
      .single_lane = settings.endpoint.listens ? "it listens on one port" : "",
      .responds = settings.awaits_ack};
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
      {"refusal_timeout", kDuration,
       "How long a refusal is waited for: after a message that asks only for those (`ER`), and before closing after "
       "CA.",
       "2s"},
      {"match_control_id", kBoolean, "Believe only an ACK whose MSA-2 is the message's MSH-10.", "true"},
      {"accept_unframed", kBoolean, "Believe an ACK that has no MLLP frame.", "false"},
      {"keep_open", kBoolean, "If false, each message gets a connection of its own.", "true"},
  };
  return {{"mllp",
           "Sends HL7 over MLLP, one message at a time. Its codes for `on_reply` are `AE`, `AR`, `CE`, `CR`, `invalid` "
           "(the message cannot be framed), `timeout` and `closed`. See [MLLP](../mllp.md).",
           "destinations:\n  ehr:\n    mllp:\n      connect: ehr.example.org:2575",
           concatenate({net::Endpoint::specs(), own, mllp::Framing::specs()})},
          mllp::make};
}

}  // namespace levity::adapters
