#pragma once

#include <memory>

#include "adapters/http/server/exchange.hpp"
#include "adapters/net/server.hpp"

namespace levity::http::server {

/// What the connections on one port share. It outlives them.
struct Site {
  Duration read_timeout;
  Offload offload;
  Clock clock;
  /// For what concerns no one channel.
  net::Complaints complaints;
  Router router = {};
};

/// HTTP/1.1 on one connection. Its requests are taken one after another.
std::unique_ptr<net::Conversation> make_conversation(Site& site, Client client);

}  // namespace levity::http::server
