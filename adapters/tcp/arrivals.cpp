#include "adapters/tcp/arrivals.hpp"

#include <fmt/format.h>

#include <utility>

#include "adapters/net/frame_messages.hpp"

namespace levity::tcp {
namespace {

/// Throws Fault unless the frame is surely what its sender meant as one.
void check(const Frame& frame, const Framing& framing) {
  switch (frame.kind) {
    case Frame::Kind::kWhole:
      if (!framing.start.empty() && frame.bytes.find(framing.start) != std::string::npos) {
        throw Fault("a frame holds the bytes that start one, so it may be two that have run together");
      }
      return;
    case Frame::Kind::kOversize:
      throw Fault(fmt::format("the message has {} bytes, which is more than max_size", frame.size),
                  "only its beginning is kept");
    case Frame::Kind::kFragment:
      throw Fault(fmt::format("a frame was never finished, after {} bytes", frame.size));
    case Frame::Kind::kUnframed:
      throw Fault(fmt::format("{} bytes arrived outside any frame", frame.size));
  }
}

}  // namespace

std::vector<Arrival> arrivals_of(Frame frame, const Framing& framing, const SourceContext& context,
                                 const net::Peer& peer) {
  TextPairs meta;
  peer.add_to(meta);
  try {
    check(frame, framing);
    std::vector<Arrival> messages = net::messages_in(frame.bytes, *context.format, context.charsets, context.log, meta);
    if (messages.size() > 1 && context.intake.answers()) {
      throw Fault("a request must be one message, and the frame has several");
    }
    if (!messages.empty()) {
      return messages;
    }
    return {{share(std::move(frame.bytes)), meta, Arrival::Kind::kHeartbeat, "no message"}};
  } catch (const Fault& fault) {
    return {{share(std::move(frame.bytes)), meta, Arrival::Kind::kRejected, fault.cause(), fault.detail()}};
  }
}

}  // namespace levity::tcp
