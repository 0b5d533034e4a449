#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "adapters/http/server/exchange.hpp"
#include "adapters/net/server.hpp"

namespace levity::http::server {

/// Logs the requests that are turned away, and for each cause no more than one in ten seconds.
class RefusalLog {
 public:
  void note(const Log& log, const Client& client, const Refusal& refusal);

 private:
  struct Run {
    Deadline quiet_until;
    std::uint64_t unlogged = 0;
  };

  std::map<std::string, Run> runs_;
};

/// What the connections on one port share. It outlives them.
struct Site {
  Duration read_timeout;
  Offload offload;
  Clock clock;
  /// For what concerns no one channel.
  Log log;
  Router router = {};
  RefusalLog refusals = {};
};

/// HTTP/1.1 on one connection. Its requests are taken one after another.
std::unique_ptr<net::Conversation> make_conversation(Site& site, Client client);

}  // namespace levity::http::server
