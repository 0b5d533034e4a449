#include "adapters/http/client/connector.hpp"

#include <utility>

namespace levity::http::client {

curl::Url configured_url(const std::string& text) {
  auto url = curl::library().locate(text, "");
  if (!url) {
    throw TryLater("libcurl cannot read the configured URL");
  }
  return std::move(*url);
}

Connector::Connector(curl::Route route, const Surroundings& surroundings)
    : route_(std::move(route)), watch_(route_.tls, surroundings.log, surroundings.clock) {}

void Connector::perform(const curl::Request& request, const curl::Patience& patience, curl::Listener& listener) {
  if (watch_.changed() || !session_) {
    session_ = curl::library().http(route_);
  }
  session_->perform(request, patience, listener);
}

}  // namespace levity::http::client
