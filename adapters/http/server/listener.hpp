#pragma once

#include <memory>
#include <string>
#include <vector>

#include "adapters/http/server/route.hpp"
#include "adapters/net/server.hpp"

namespace levity::http::server {

/// The options of a port. The channels that share it must agree on them.
struct ListenerSettings {
  net::ServerSettings server;
  Duration read_timeout;
  /// As they were given, for comparing.
  Options options;

  static std::vector<OptionSpec> specs();
  static ListenerSettings from(const Options& options);
};

/// One channel's source. All that have the same `io` and the same address share a listener, which runs for as long as
/// any of them does. Port 0 is never shared.
std::unique_ptr<Source> make_source(const ListenerSettings& listener, const RouteSettings& route,
                                    const SourceContext& context);

}  // namespace levity::http::server
