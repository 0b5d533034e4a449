#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "adapters/adapters.hpp"
#include "adapters/mllp/answer.hpp"
#include "adapters/net/server.hpp"
#include "engine/support/text.hpp"

namespace levity::mllp {
namespace {

using SteadyClock = std::chrono::steady_clock;

struct SourceSettings {
  Framing framing;
  AnswerRules rules;
  Duration frame_timeout;
};

class MllpConversation final : public net::Conversation {
 public:
  MllpConversation(const SourceSettings& settings, const SourceContext& context, const Address& peer)
      : settings_(settings), context_(context), peer_(peer.text()), framer_(settings.framing) {}

  void received(std::string_view bytes, Done done) override {
    const std::uint64_t begun = framer_.frames_begun();
    const std::uint64_t strays = framer_.strays();
    std::vector<Frame> frames = framer_.feed(bytes);
    if (strays == 0 && framer_.strays() > 0) {
      context_.log.warn(peer_ + " sent the first of the end bytes inside a message; it is kept as content");
    }
    // Only time spent waiting for the sender counts, not time for which the engine has paused reading.
    frame_wait_ = framer_.frames_begun() == begun && framer_.in_frame()
                      ? frame_wait_ + (SteadyClock::now() - waiting_since_)
                      : SteadyClock::duration();
    if (frame_wait_ >= settings_.frame_timeout) {
      hopeless_ = kTimedOut;
    }
    take(std::move(frames), std::move(done));
  }

  std::optional<Duration> begin_wait() override {
    waiting_since_ = SteadyClock::now();
    if (framer_.unsettled()) {
      return Framer::kSilence;
    }
    return framer_.in_frame() ? std::optional(std::chrono::ceil<Duration>(settings_.frame_timeout - frame_wait_))
                              : std::nullopt;
  }

  void silence(Done done) override {
    if (!framer_.unsettled()) {
      hopeless_ = kTimedOut;
    }
    take(framer_.settle(), std::move(done));
  }

  std::string_view hopeless() const override { return hopeless_; }

  void unheard() override {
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

  std::size_t pending() const override { return framer_.pending(); }

 private:
  static constexpr std::string_view kTimedOut = "a frame was not finished within frame_timeout";

  void take(std::vector<Frame> frames, Done done) {
    if (frames.empty()) {
      done({});
      return;
    }
    done_ = std::move(done);
    for (Frame& frame : frames) {
      Answer& answer = answers_.emplace_back(std::move(frame), settings_.rules, context_.charsets, context_.clock());
      ++frames_;
      for (Arrival& arrival : answer.arrivals()) {
        arrival.meta.emplace_back("peer", peer_);
      }
      context_.intake.submit(std::move(answer.arrivals()), [this](const Receipt& receipt) { reply(receipt); });
    }
  }

  void reply(const Receipt& receipt) {
    Answer& answer = answers_.front();
    if (!answer.rejection().empty()) {
      context_.log.warn(fmt::format("rejected from {}: {}{}", peer_, answer.rejection(),
                                    receipt.stored ? fmt::format("; kept as message {}", receipt.first_id) : ""));
    }
    for (const std::string& ack : answer.replies(receipt)) {
      replies_.append(settings_.framing.start).append(ack).append(settings_.framing.end);
    }
    answers_.pop_front();
    if (answers_.empty()) {
      std::exchange(done_, nullptr)(std::exchange(replies_, {}));
    }
  }

  const SourceSettings& settings_;
  const SourceContext& context_;
  std::string peer_;
  Framer framer_;
  SteadyClock::time_point waiting_since_;
  SteadyClock::duration frame_wait_{};
  std::string_view hopeless_;
  std::deque<Answer> answers_;
  std::string replies_;
  Done done_;
  std::uint64_t frames_ = 0;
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
      options.get<Duration>("frame_timeout")};
  if (!std::ranges::all_of(settings.rules.ack_type, [](char c) { return is_word(c) || c == '^'; })) {
    throw OptionFault("ack_type", "expected a message type", "such as ACK or ACK^A01^ACK");
  }
  return [settings, server = net::ServerSettings::from(options)](const SourceContext& context) {
    SourceSettings own = settings;
    own.rules.other_format = context.format->name() == "hl7" ? nullptr : context.format;
    return net::make_server(server, context, [own, context](const Address& peer) {
      return std::make_unique<MllpConversation>(own, context, peer);
    });
  };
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
      {"ack_type", kText, "MSH-9 of the ACK. By default it suits the message's version."},
      {"heartbeat", kCondition, "A message for which this holds is acknowledged and stored, and goes no further."},
      {"frame_timeout", kDuration, "How long one frame may take to arrive.", "5m"},
  };
  return {
      {"mllp", "Takes HL7 over MLLP, and acknowledges each message once it is synced to disk. See [MLLP](../mllp.md).",
       "source:\n  mllp:\n    listen: 0.0.0.0:6661",
       concatenate({net::ServerSettings::specs(), own, mllp::Framing::specs()})},
      mllp::make,
      "hl7"};
}

}  // namespace levity::adapters
