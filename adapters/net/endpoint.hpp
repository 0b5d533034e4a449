#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/net/allow.hpp"
#include "adapters/net/tls.hpp"
#include "engine/options.hpp"

namespace levity::net {

/// Causes for which a connection ends. Only after the first is it known that the peer has sent all that it meant to.
constexpr std::string_view kPeerClosed = "the peer closed the connection";
constexpr std::string_view kPeerCutTls = "the peer closed the connection without ending TLS";
constexpr std::string_view kEngineStopping = "the engine is stopping";

/// How a TCP connection comes about. Sources and destinations alike may listen or connect.
struct Endpoint {
  Address address;
  bool listens = false;
  Duration connect_timeout = {};
  Duration write_timeout = {};
  Duration keep_alive = {};
  /// Sent first on each connection.
  std::string greeting = {};
  std::optional<TlsSettings> tls = {};
  AllowList allow = {};
  /// The protocol has no replies, so a sender takes its message for delivered once TCP has passed it on.
  bool one_way = false;
  /// A close ends a message, or confirms it. So any close that is not meant that way is a reset.
  bool ends_by_close = false;

  static std::vector<OptionSpec> specs();
  static Endpoint from(const Options& options);
};

}  // namespace levity::net
