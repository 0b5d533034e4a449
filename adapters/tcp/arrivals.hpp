#pragma once

#include <vector>

#include "adapters/net/server.hpp"
#include "adapters/tcp/framer.hpp"

namespace levity::tcp {

/// What to store of a frame: its messages, or else one arrival that is no message. There is at least one.
std::vector<Arrival> arrivals_of(Frame frame, const Framing& framing, const SourceContext& context,
                                 const net::Peer& peer);

}  // namespace levity::tcp
