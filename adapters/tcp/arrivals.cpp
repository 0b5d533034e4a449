#include "adapters/tcp/arrivals.hpp"

#include <fmt/format.h>

#include <utility>

#include "adapters/polling/arrivals.hpp"

namespace levity::tcp {
namespace {

constexpr std::size_t kMostMessages = 200'000;
/// Each row carries a copy of its header, which a small frame could multiply into gigabytes.
constexpr std::size_t kMostAdded = 64 * kMiB;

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

std::vector<Arrival> messages_in(std::string_view content, const SourceContext& context, const TextPairs& meta) {
  std::vector<Arrival> messages;
  std::size_t bytes = 0;
  polling::ArrivalReader(*context.format, context.charsets, context.log, meta).feed(content, true, [&](Arrival arrival) {
    bytes += arrival.content->size();
    for (const auto& [name, value] : arrival.meta) {
      bytes += value.size();
    }
    if (messages.size() == kMostMessages || bytes > content.size() + kMostAdded) {
      throw Fault(fmt::format("the frame has more than {} messages", messages.size()));
    }
    if (arrival.kind == Arrival::Kind::kRejected) {
      throw Fault(arrival.cause);
    }
    messages.push_back(std::move(arrival));
  });
  if (messages.size() > 1 && context.intake.answers()) {
    throw Fault("a request must be one message, and the frame has several");
  }
  return messages;
}

}  // namespace

std::vector<Arrival> arrivals_of(Frame frame, const Framing& framing, const SourceContext& context,
                                 const net::Peer& peer) {
  TextPairs meta;
  peer.add_to(meta);
  try {
    check(frame, framing);
    if (std::vector<Arrival> messages = messages_in(frame.bytes, context, meta); !messages.empty()) {
      return messages;
    }
    return {{share(std::move(frame.bytes)), meta, Arrival::Kind::kHeartbeat, "no message"}};
  } catch (const Fault& fault) {
    return {{share(std::move(frame.bytes)), meta, Arrival::Kind::kRejected, fault.cause(), fault.detail()}};
  }
}

}  // namespace levity::tcp
