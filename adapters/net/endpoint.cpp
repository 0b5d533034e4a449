#include "adapters/net/endpoint.hpp"

namespace levity::net {

std::vector<OptionSpec> Endpoint::specs() {
  using enum OptionType;
  return {
      {"listen", kAddress, "Wait here for the other side to connect."},
      {"connect", kAddress, "Connect to the other side, and again whenever the connection is lost."},
      {"connect_timeout", kDuration, "For one attempt to connect, and again for the handshake of TLS.", "10s"},
      {"write_timeout", kDuration,
       "How long the other side may take no bytes. Then a destination reconnects, and a source stops answering.",
       "30s"},
      {"keep_alive", kDuration,
       "Idle time before TCP probes the connection. Unanswered, it closes after as long again.", "60s"},
      {"greeting", kText, "Sent as it is, first on each connection."},
      {"allow", kTexts, "The only addresses and ranges that may connect, such as `10.1.0.0/16`. By default any."},
      TlsSettings::spec(),
  };
}

Endpoint Endpoint::from(const Options& options) {
  const std::string role = options.one_of({"listen", "connect"});
  if (role == "connect" && options.get<Address>(role).port == 0) {
    throw OptionFault(role, "there is no port 0 to connect to");
  }
  const auto allowed = options.find<std::vector<std::string>>("allow");
  if (allowed && role == "connect") {
    throw OptionFault("allow", "only the side that listens can choose its peers");
  }
  return {options.get<Address>(role),
          role == "listen",
          options.get<Duration>("connect_timeout"),
          options.get<Duration>("write_timeout"),
          options.get<Duration>("keep_alive"),
          options.find<std::string>("greeting").value_or(""),
          TlsSettings::from(options, role == "listen" ? TlsRole::kServer : TlsRole::kClient),
          allowed ? AllowList(*allowed) : AllowList()};
}

}  // namespace levity::net
