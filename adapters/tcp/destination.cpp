#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "adapters/adapters.hpp"
#include "adapters/net/link.hpp"
#include "adapters/tcp/framer.hpp"
#include "engine/support/pattern.hpp"
#include "engine/support/text.hpp"

namespace levity::tcp {
namespace {

/// Of a refusal, as the text that `on_reply` reads; and of what came in place of a reply.
constexpr std::size_t kKeptOfReply = 4 * kKiB;

struct DestinationSettings {
  net::Endpoint endpoint;
  Framing framing;
  Framing reply_framing;
  std::optional<Pattern> ack;
  std::string reply_format;
  Duration ack_timeout;
  bool awaits_reply = false;
  bool keep_open = true;
};

class TcpDestination final : public Destination {
 public:
  TcpDestination(DestinationSettings settings, const DestinationContext& context)
      : settings_(std::move(settings)),
        log_(context.log),
        link_(settings_.endpoint, context),
        framer_(settings_.reply_framing) {}

  std::vector<Report> deliver(std::span<const Outgoing> batch) override {
    const Outgoing& outgoing = batch.front();
    limit_ = outgoing.deadline;
    link_.limit(limit_);
    std::vector<Report> reports;
    try {
      reports.push_back(send(*outgoing.content));
    } catch (const Fault& fault) {
      reports.push_back({Report::Kind::kRefused, "invalid", fault.cause()});
    }
    Report& report = reports.front();
    if (!report.reply.empty() && report.kind != Report::Kind::kUnreachable) {
      const bool named = !settings_.reply_format.empty();
      report.reply_format = named ? settings_.reply_format : std::string(outgoing.context.message.document->format());
    }
    // A reply that comes after its time must not be taken for the next message's.
    if (report.kind == Report::Kind::kUnreachable || !settings_.keep_open) {
      hang_up();
    }
    return reports;
  }

 private:
  bool by_close() const { return settings_.framing.kind == Framing::Kind::kClose; }
  Deadline reply_deadline() const { return std::min(after(settings_.ack_timeout), limit_.value_or(Deadline::max())); }

  Report send(std::string_view message) {
    if (message.empty()) {
      throw Fault("the message is empty, and a receiver cannot tell that from a sign of life");
    }
    const std::string head = settings_.framing.head(message);
    check_link();
    for (bool reused = link_.is_open();; reused = false) {
      bool written = false;
      try {
        if (!reused) {
          link_.open();
        }
        link_.write({head, message, settings_.framing.end});
        if (by_close()) {
          link_.finish();
        }
        written = true;
        return settings_.awaits_reply ? await_reply() : await_taking();
      } catch (const net::LinkDown& down) {
        warn_of_loss(down);
        const bool heard = framer_.in_frame() || !down.unread().empty();
        if (auto report = last_word(down, written)) {
          return std::move(*report);
        }
        // A receiver that closes after each message, or when idle, has not failed. Its close and this write crossed.
        if (!reused || !down.allows_redial(limit_.has_value(), written) || heard) {
          return {Report::Kind::kUnreachable, down.by_peer() ? "closed" : "", down.what()};
        }
      }
    }
  }

  /// What a connection that has ended still says about the message. One that was not all written can only be refused.
  std::optional<Report> last_word(const net::LinkDown& down, bool written) {
    std::vector<Frame> frames = framer_.feed(down.unread());
    std::ranges::move(framer_.finish(down.in_order()), std::back_inserter(frames));
    hang_up();
    auto report = settings_.awaits_reply ? judge(std::move(frames)) : std::nullopt;
    return report && (written || report->kind == Report::Kind::kRefused) ? std::move(report) : std::nullopt;
  }

  void hang_up() {
    link_.close();
    framer_ = Framer(settings_.reply_framing);
    out_of_step_ = false;
    unconfirmed_ = 0;
  }

  /// A receiver that ends with bytes unread resets the connection. How many they were, nothing says.
  void warn_of_loss(const net::LinkDown& down) const {
    if (unconfirmed_ > 0 && down.end() != net::LinkDown::End::kClosedAfterReading) {
      log_.warn(fmt::format("up to {} messages that count as delivered may be lost, as no reply has confirmed them: {}",
                            unconfirmed_, down.what()));
    }
  }

  /// Reads what has come since the last message, which also shows whether the receiver has closed.
  void check_link() {
    if (!link_.is_open()) {
      return;
    }
    try {
      const Deadline deadline = reply_deadline();
      for (auto bytes = link_.read_now(); !bytes.empty() && after({}) < deadline; bytes = link_.read_now()) {
        out_of_step_ = (settings_.awaits_reply && !framer_.feed(bytes).empty()) || out_of_step_;
      }
      // Replies name no message, so after one too many the next cannot be trusted. A peer that dials may not come back.
      const bool doubtful = (out_of_step_ && !settings_.endpoint.listens) || framer_.in_frame();
      if (doubtful || after({}) >= deadline || link_.superseded()) {
        hang_up();
      }
    } catch (const net::LinkDown& down) {
      warn_of_loss(down);
      hang_up();
    }
  }

  Report await_taking() {
    link_.flush();
    try {
      // A receiver that has all of the message closes in good order, and one that drops it resets.
      for (const Deadline deadline = reply_deadline(); by_close() && after({}) < deadline;) {
        link_.read(deadline);
      }
    } catch (const net::LinkDown& down) {
      if (down.end() != net::LinkDown::End::kClosedAfterReading) {
        throw;
      }
    }
    ++unconfirmed_;
    return {};
  }

  Report await_reply() {
    for (const Deadline deadline = reply_deadline(); after({}) < deadline && !framer_.lost();) {
      if (auto report = judge(framer_.feed(link_.read(deadline)))) {
        return std::move(*report);
      }
    }
    const bool lost = framer_.lost();
    Report report{Report::Kind::kUnreachable, "timeout", "no reply within ack_timeout"};
    for (const Frame& frame : framer_.finish(false)) {
      report.cause = lost ? "what came back does not begin with a length"
                          : fmt::format("{}; {} bytes came that are no whole frame", report.cause, frame.size);
      report.reply = frame.bytes.substr(0, kKeptOfReply);
    }
    return report;
  }

  /// The first frame that has ended decides.
  std::optional<Report> judge(std::vector<Frame> frames) {
    std::erase_if(frames, [](const Frame& frame) {
      return frame.kind == Frame::Kind::kFragment || frame.kind == Frame::Kind::kUnframed;
    });
    if (frames.empty()) {
      return std::nullopt;
    }
    out_of_step_ = frames.size() > 1;
    Frame& reply = frames.front();
    if (reply.kind == Frame::Kind::kOversize) {
      return Report{Report::Kind::kRefused, "oversize",
                    fmt::format("the reply has {} bytes, which is more than max_size", reply.size)};
    }
    if (settings_.ack && !settings_.ack->found_in(reply.bytes)) {
      std::string text(shorten(reply.bytes, kKeptOfReply));
      return Report{Report::Kind::kRefused, "nak", "the reply does not match `ack`", std::move(text),
                    std::move(reply.bytes)};
    }
    return Report{.reply = std::move(reply.bytes)};
  }

  DestinationSettings settings_;
  Log log_;
  net::Link link_;
  Framer framer_;
  std::optional<Deadline> limit_;
  bool out_of_step_ = false;
  /// Messages on this connection that count as delivered because the receiver's TCP has them.
  std::size_t unconfirmed_ = 0;
};

Framing reply_framing(const Options& options, const Framing& framing) {
  const auto size = options.find<std::size_t>("reply_size");
  if (size && (*size == 0 || *size > framing.max_size)) {
    throw OptionFault("reply_size", "it must be from 1B to max_size");
  }
  return size ? Framing{.kind = Framing::Kind::kFixed, .max_size = *size} : framing;
}

DestinationFactory make(const Options& options) {
  const Framing framing = Framing::from(options);
  const bool reads_replies = options.has("ack") || options.has("reply_size") || options.has("reply_format");
  DestinationSettings settings{
      net::Endpoint::from(options),
      framing,
      reply_framing(options, framing),
      options.find<Pattern>("ack"),
      options.has("reply_format") ? std::string(options.get<FormatPtr>("reply_format")->name()) : "",
      options.get<Duration>("ack_timeout"),
      options.find<bool>("await_reply").value_or(reads_replies),
      options.get<bool>("keep_open") && framing.kind != Framing::Kind::kClose};
  if (reads_replies && !settings.awaits_reply) {
    throw OptionFault("await_reply", "`ack`, `reply_size` and `reply_format` are about a reply that is awaited");
  }
  settings.endpoint.ends_by_close = framing.kind == Framing::Kind::kClose;
  if (!reads_replies && !options.has("await_reply") && !settings.endpoint.ends_by_close) {
    throw OptionFault("",
                      "say whether the receiver replies; if it does not, what it has not stored when it fails is lost",
                      "give `ack` or `await_reply: true`, or accept that with `await_reply: false`");
  }
  const auto open = [settings](const DestinationContext& context) {
    DestinationSettings own = settings;
    own.awaits_reply = settings.awaits_reply || context.wants_replies;
    own.endpoint.one_way = !own.awaits_reply;
    return std::make_unique<TcpDestination>(std::move(own), context);
  };
  return {.open = open,
          .codes = {"nak", "oversize", "timeout", "closed", "invalid"},
          .single_lane = settings.endpoint.listens ? "it listens on one port" : "",
          .responds = options.find<bool>("await_reply").value_or(true)};
}

}  // namespace
}  // namespace levity::tcp

namespace levity::adapters {

DestinationComponent tcp_destination() {
  using enum OptionType;
  const std::vector<OptionSpec> own{
      {"await_reply", kBoolean,
       "Wait for a reply to each message. It must be given, unless `framing` is `close` or another option is about the "
       "reply."},
      {"ack", kPattern, "What must be found in the reply. Any other reply is a refusal."},
      {"ack_timeout", kDuration, "After this long without a reply, the message is sent again on a new connection.",
       "30s"},
      {"reply_size", kSize, "For replies that have no frame: their fixed size, such as `1B`."},
      {"reply_format", kFormat, "The name of the reply's format. By default, that of the message."},
      {"keep_open", kBoolean, "If false, each message gets a connection of its own.", "true"},
  };
  return {{"tcp",
           "Sends messages of any format over TCP, one at a time. Its codes for `on_reply` are `nak`, `oversize` (of "
           "the reply), `invalid` (the message cannot be framed), `timeout` and `closed`. See [TCP](../tcp.md).",
           "destinations:\n  analyser:\n    tcp:\n      connect: lab.example.org:5000\n      framing: length\n      "
           "length_bytes: 4\n      ack: ^OK",
           concatenate({net::Endpoint::specs(), tcp::Framing::specs(), own})},
          tcp::make};
}

}  // namespace levity::adapters
