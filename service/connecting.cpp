#include "service/connecting.hpp"

#include <algorithm>
#include <iterator>

namespace levity::cli {

std::vector<Parameter> connection_parameters() {
  return {{"--set NAME=VALUE...", "An option as in a channel, such as `framing=close` or `tls.server_name=ehr`."},
          {"--tls", "Use TLS. The next three imply it."},
          {"--ca FILE", "The CAs to trust. By default, a sender trusts the system's, and a listener any client."},
          {"--certificate FILE", "This side's certificate."},
          {"--key FILE", "Its private key."}};
}

TextPairs with_connection_options(TextPairs given, const Arguments& arguments) {
  if (arguments.has("--tls")) {
    given.emplace_back("tls", "true");
  }
  for (const std::string file : {"ca", "certificate", "key"}) {
    if (arguments.has("--" + file)) {
      given.emplace_back("tls." + file, arguments.one("--" + file));
    }
  }
  std::ranges::move(named_values(arguments.all("--set")), std::back_inserter(given));
  return given;
}

}  // namespace levity::cli
