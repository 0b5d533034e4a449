#pragma once

#include <string>
#include <vector>

#include "engine/options.hpp"

namespace levity::net {

/// How a TCP connection comes about. Sources and destinations alike may listen or connect.
struct Endpoint {
  Address address;
  bool listens = false;
  Duration connect_timeout = {};
  Duration write_timeout = {};
  Duration keep_alive = {};
  /// Sent first on each connection.
  std::string greeting = {};

  static std::vector<OptionSpec> specs();
  static Endpoint from(const Options& options);
};

}  // namespace levity::net
