#pragma once

#include <optional>
#include <string>

#include "adapters/http/client/response.hpp"
#include "adapters/http/client/settings.hpp"

namespace levity::http::client {

/// Whether what is meant for one may go to the other. Another port is another service, unless http moves to https.
bool same_host(const curl::Url& from, const curl::Url& to);

/// Makes requests with the configured credentials, and follows the redirects that are safe. For one thread at a time.
class Client {
 public:
  Client(Settings settings, const Surroundings& surroundings);

  const Settings& settings() const { return settings_; }

  /// The request's URL must be on the configured host. `listener` gets only the last response, and all requests before
  /// it share the deadline. Throws curl::Failure if the server's answer is not whole, and any other TryLater.
  void exchange(curl::Request request, Deadline deadline, std::optional<Duration> silence, curl::Listener& listener);

  /// Logs an error that needs a person, unless it is the last one and nothing has gone well since.
  void alert(const std::string& cause);
  void went_well() { alerted_.clear(); }

 private:
  std::optional<curl::Url> redirect(const curl::Request& request, const curl::Head& head) const;
  std::string credentials(const std::string& refused, Deadline deadline);

  Settings settings_;
  Surroundings surroundings_;
  Connector home_;
  /// For other hosts: it has no certificate to show.
  std::optional<Connector> away_;
  std::string alerted_;
};

}  // namespace levity::http::client
