#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <iterator>
#include <map>
#include <utility>

#include "adapters/adapters.hpp"
#include "adapters/mllp/answer.hpp"
#include "adapters/net/frame_clock.hpp"
#include "adapters/net/keeper.hpp"
#include "adapters/net/server.hpp"
#include "engine/support/text.hpp"

namespace levity::mllp {
namespace {

struct SourceSettings {
  Framing framing;
  AnswerRules rules;
  Duration frame_timeout;
  /// How long an answer waits for the channel's steps, if it does.
  std::optional<Duration> steps_timeout;
};

class MllpConversation final : public net::Conversation {
 public:
  MllpConversation(const SourceSettings& settings, const SourceContext& context, net::Keeper& keeper,
                   const net::Peer& peer)
      : settings_(settings),
        context_(context),
        keeper_(keeper),
        sender_(peer),
        peer_(peer.address.text()),
        framer_(settings.framing) {}

  void received(std::string_view bytes, Done done) override {
    const std::uint64_t begun = framer_.frames_begun();
    const std::uint64_t strays = framer_.strays();
    std::vector<Frame> frames = framer_.feed(bytes);
    if (strays == 0 && framer_.strays() > 0) {
      context_.log.warn(peer_ + " sent the first of the end bytes inside a message; it is kept as content");
    }
    if (clock_.end_wait(framer_.frames_begun() == begun && framer_.in_frame())) {
      hopeless_ = kTimedOut;
    }
    take(std::move(frames), std::move(done));
  }

  std::optional<Duration> begin_wait() override {
    const Duration left = clock_.begin_wait();
    if (framer_.unsettled()) {
      return Framer::kSilence;
    }
    return framer_.in_frame() ? std::optional(left) : std::nullopt;
  }

  void silence(Done done) override {
    if (!framer_.unsettled()) {
      hopeless_ = kTimedOut;
    }
    take(framer_.settle(), std::move(done));
  }

  std::string_view hopeless() const override { return hopeless_; }

  void stopping() override { keeper_.stop(); }

  void unheard() override {
    unheard_ = true;
    context_.log.warn(peer_ +
                      " took no ACKs within write_timeout; its messages are still stored, but no longer answered. If "
                      "it never reads them, set `ack: none`");
  }

  void ended(const std::string& cause, Done done) override {
    std::vector<Frame> frames = framer_.finish();
    if (const std::uint64_t count = frames_ + frames.size(); count > 0) {
      context_.log.info(fmt::format("connection with {} ended: {} ({} frames, {} padding bytes)", peer_, cause, count,
                                    framer_.padding()));
    }
    take(std::move(frames), std::move(done));
  }

  bool owes_more() const override { return !owed_.empty() || !replies_.empty(); }
  void go_on(Done done) override { take({}, std::move(done)); }

  std::size_t pending() const override { return framer_.pending(); }

 private:
  static constexpr std::string_view kTimedOut = "a frame was not finished within frame_timeout";

  /// A frame that has not been answered in full, and what is known of it so far.
  struct Owed {
    Answer answer;
    /// The arrivals whose answer waits for the channel's steps.
    std::map<std::size_t, std::string> awaited = {};
    std::size_t arrivals = 0;
    /// If it cannot be stored, its sender would not be told.
    bool needs_keeping = false;
    std::optional<Receipt> receipt = {};
    std::optional<Failures> failures = {};
    bool answered_early = false;
    bool is_request = false;
    bool asked = false;
    std::optional<Response> response = {};
  };

  void take(std::vector<Frame> frames, Done done) {
    done_ = std::move(done);
    for (Frame& frame : frames) {
      ++frames_;
      add(Answer(std::move(frame), settings_.rules, context_.charsets, context_.clock()));
    }
    submit_unsubmitted();
    send();
  }

  void add(Answer answer) {
    Owed& owed = owed_.emplace_back(std::move(answer));
    for (Arrival& arrival : owed.answer.arrivals()) {
      sender_.add_to(arrival.meta);
    }
    owed.is_request = owed.answer.is_request();
    if (owed.is_request) {
      return;  // It is asked when those before it have their answers.
    }
    owed.arrivals = owed.answer.arrivals().size();
    owed.needs_keeping = unheard_ || owed.answer.fails_in_silence();
    if (settings_.steps_timeout) {
      owed.awaited = owed.answer.awaited();
    }
    unsubmitted_.push_back(&owed);
  }

  /// Nothing may overtake the frames that the keeper has.
  void submit_unsubmitted() {
    while (!unsubmitted_.empty() && kept_.empty()) {
      Owed& owed = *unsubmitted_.front();
      if (owed.needs_keeping) {
        keep();
        return;
      }
      unsubmitted_.pop_front();
      submit(owed, std::move(owed.answer.arrivals()), [this, &owed](const Receipt& receipt) {
        note_receipt(owed, receipt);
        send();
      });
    }
  }

  void submit(Owed& owed, std::vector<Arrival> arrivals, Reply reply) {
    if (owed.awaited.empty()) {
      context_.intake.submit(std::move(arrivals), std::move(reply));
      return;
    }
    const auto after_steps = [this, &owed](Failures failures) {
      owed.failures = std::move(failures);
      send();
    };
    context_.intake.submit_and_await(std::move(arrivals), std::move(reply),
                                     {owed.awaited, settings_.steps_timeout.value_or(Duration()), after_steps});
  }

  /// Gives the keeper the next frame, and those after it that can share its sync.
  void keep() {
    const auto shares = [](const Owed* owed) { return owed->needs_keeping && owed->awaited.empty(); };
    do {
      kept_.push_back(unsubmitted_.front());
      unsubmitted_.pop_front();
      std::ranges::move(kept_.back()->answer.arrivals(), std::back_inserter(kept_arrivals_));
    } while (!unsubmitted_.empty() && shares(kept_.front()) && shares(unsubmitted_.front()));
    keeper_.keep({[this](Reply reply) { submit(*kept_.front(), kept_arrivals_, std::move(reply)); },
                  [this](const Receipt& receipt) { settle_kept(receipt); }, kept_arrivals_.size(), peer_});
  }

  void settle_kept(Receipt receipt) {
    kept_arrivals_ = std::vector<Arrival>();
    for (Owed* owed : std::exchange(kept_, {})) {
      note_receipt(*owed, receipt);
      receipt.first_id += owed->arrivals;
    }
    submit_unsubmitted();
    send();
  }

  void ask(Owed& owed) {
    if (!std::exchange(owed.asked, true)) {
      context_.intake.ask(std::move(owed.answer.arrivals().front()), [this, &owed](Response response) {
        owed.response = std::move(response);
        send();
      });
    }
  }

  void note_receipt(Owed& owed, const Receipt& receipt) {
    if (!owed.answer.rejection().empty()) {
      context_.log.warn(fmt::format("rejected from {}: {}{}", peer_, owed.answer.rejection(),
                                    receipt.stored ? fmt::format("; kept as message {}", receipt.first_id) : ""));
    }
    owed.receipt = receipt;
    if (owed.awaited.empty() || !receipt.stored) {
      owed.failures.emplace();
    }
  }

  /// Sends the replies that are due, in the order of their frames. Those that wait only for the disk share a write.
  void send() {
    bool held_by_steps = false;
    for (; !owed_.empty(); owed_.pop_front()) {
      Owed& first = owed_.front();
      if (first.response) {
        add_replies(first.answer.replies_to(*first.response, settings_.framing.end));
        continue;
      }
      if (first.is_request) {
        ask(first);
        held_by_steps = true;
      }
      if (!first.receipt) {
        break;
      }
      held_by_steps = !first.failures;
      if (!first.failures) {
        if (!std::exchange(first.answered_early, true)) {
          add_replies(first.answer.early_replies(*first.receipt));
        }
        break;
      }
      add_replies(first.answer.replies(*first.receipt, *first.failures));
    }
    if (done_ && (owed_.empty() || (held_by_steps && !replies_.empty()))) {
      std::exchange(done_, nullptr)(std::exchange(replies_, {}));
    }
  }

  void add_replies(const std::vector<std::string>& acks) {
    for (const std::string& ack : acks) {
      replies_.append(settings_.framing.start).append(ack).append(settings_.framing.end);
    }
  }

  const SourceSettings& settings_;
  const SourceContext& context_;
  net::Keeper& keeper_;
  net::Peer sender_;
  std::string peer_;
  Framer framer_;
  net::FrameClock clock_{settings_.frame_timeout};
  std::string_view hopeless_;
  std::deque<Owed> owed_;
  /// These two point into `owed_`.
  std::deque<Owed*> unsubmitted_;
  std::vector<Owed*> kept_;
  std::vector<Arrival> kept_arrivals_;
  std::string replies_;
  Done done_;
  std::uint64_t frames_ = 0;
  bool unheard_ = false;
};

SourceFactory make(const Options& options) {
  const std::map<std::string, AckMode> modes{{"header", AckMode::kHeader},
                                             {"original", AckMode::kOriginal},
                                             {"commit", AckMode::kCommit},
                                             {"none", AckMode::kNone}};
  const SourceSettings settings{
      Framing::from(options),
      {modes.at(options.get<std::string>("ack")), options.find<std::string>("ack_type").value_or(""),
       options.find<Expression>("heartbeat")},
      options.get<Duration>("frame_timeout"),
      options.get<std::string>("ack_after") == "steps" ? options.find<Duration>("steps_timeout") : std::nullopt};
  if (settings.steps_timeout && (settings.rules.mode == AckMode::kCommit || settings.rules.mode == AckMode::kNone)) {
    throw OptionFault("ack_after", "only AA and AE can wait for the steps, and this `ack` never sends them",
                      "set `ack: header` or `ack: original`");
  }
  if (!std::ranges::all_of(settings.rules.ack_type, [](char c) { return is_word(c) || c == '^'; })) {
    throw OptionFault("ack_type", "expected a message type", "such as ACK or ACK^A01^ACK");
  }
  net::ServerSettings server = net::ServerSettings::from(options);
  server.endpoint.one_way = settings.rules.mode == AckMode::kNone;
  const auto open = [settings, server](const SourceContext& context) {
    SourceSettings own = settings;
    own.rules.other_format = context.format->name() == "hl7" ? nullptr : context.format;
    own.rules.requests = context.intake.answers();
    own.rules.log = context.log;
    const auto keeper = std::make_shared<net::Keeper>(context);
    return net::make_server(server, context, [own, context, keeper](const net::Peer& peer) {
      return std::make_unique<MllpConversation>(own, context, *keeper, peer);
    });
  };
  return {.open = open,
          .format = "hl7",
          .can_answer = settings.rules.mode == AckMode::kHeader || settings.rules.mode == AckMode::kOriginal};
}

}  // namespace
}  // namespace levity::mllp

namespace levity::adapters {

SourceComponent mllp_source() {
  using enum OptionType;
  const std::vector<OptionSpec> own{
      {.name = "ack",
       .type = kChoice,
       .help = "Answer as MSH-15 and MSH-16 ask; always with AA; always with CA; or never.",
       .fallback = "header",
       .choices = {"header", "original", "commit", "none"}},
      {.name = "ack_after",
       .type = kChoice,
       .help = "Answer once the message is stored; or once the channel's steps have run too, with AE if they fail.",
       .fallback = "storing",
       .choices = {"storing", "steps"}},
      {"steps_timeout", kDuration, "How long an answer waits for the steps. After that, a stored message gets AA.",
       "10s"},
      {"ack_type", kText, "MSH-9 of the ACK. By default it suits the message's version."},
      {"heartbeat", kCondition, "A message for which this holds is acknowledged and stored, and goes no further."},
      {"frame_timeout", kDuration, "How long one frame may take to arrive.", "5m"},
  };
  return {
      {"mllp", "Takes HL7 over MLLP, and acknowledges each message once it is synced to disk. See [MLLP](../mllp.md).",
       "source:\n  mllp:\n    listen: 0.0.0.0:6661",
       concatenate({net::ServerSettings::specs(), own, mllp::Framing::specs()})},
      mllp::make};
}

}  // namespace levity::adapters
