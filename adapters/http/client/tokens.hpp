#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <utility>

#include "adapters/http/client/connector.hpp"

namespace levity::http::client {

/// The value of an Authorization header.
std::string basic_credentials(const std::string& user, const std::string& password);

/// Gets tokens by OAuth2's client credentials grant. A destination's lanes share one, since some servers revoke a
/// client's token when they issue the next.
class Tokens {
 public:
  struct Settings {
    std::string url;
    curl::Route route;
    TextPairs headers;
    std::string form;
  };

  static OptionSpec spec();
  /// `route` is that of the requests which the tokens are for, to `origin`. Throws OptionFault.
  static Settings settings_from(const Options& options, const curl::Route& route, const std::string& origin);

  explicit Tokens(Settings settings) : settings_(std::move(settings)) {}

  /// The value of an Authorization header that is not near its end, and is a new one if the last was `refused`.
  /// Throws TryLater, and never a curl::Failure: what befalls this request says nothing about any other.
  std::string get(const std::string& refused, const Surroundings& surroundings, Deadline deadline);

 private:
  struct Token {
    std::string credentials;
    Deadline renew_at;
  };

  Token fetch(const Surroundings& surroundings, Deadline deadline) const;

  const Settings settings_;
  std::mutex mutex_;
  std::condition_variable_any fetched_;
  bool fetching_ = false;
  Token token_;
};

}  // namespace levity::http::client
