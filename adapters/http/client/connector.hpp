#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "adapters/curl/library.hpp"

namespace levity::http::client {

/// What a source's context and a destination's have in common.
struct Surroundings {
  Log log;
  Clock clock;
  std::stop_token stopping;
  std::stop_token abandon;
};

/// Throws TryLater, since only the configuration can be at fault.
curl::Url configured_url(const std::string& text);

/// A session that begins at its first use, and again when the files of its `tls:` block change.
class Connector {
 public:
  Connector(curl::Route route, const Surroundings& surroundings);

  /// Throws TryLater, and as HttpSession::perform does.
  void perform(const curl::Request& request, const curl::Patience& patience, curl::Listener& listener);

 private:
  curl::Route route_;
  net::TlsWatch watch_;
  std::unique_ptr<curl::HttpSession> session_;
};

}  // namespace levity::http::client
