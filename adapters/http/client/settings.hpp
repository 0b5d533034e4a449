#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/http/client/tokens.hpp"

namespace levity::http::client {

/// The options that the destination and both sources have.
struct Settings {
  Template url;
  NamedTemplates headers = {};
  /// The URL's scheme, host and port.
  std::string origin = {};
  curl::Route route = {};
  Duration timeout = {};
  bool follows_redirects = true;
  bool to_other_hosts = false;
  /// For the Authorization header. There is at most one of these two.
  std::string credentials = {};
  std::shared_ptr<Tokens> tokens = {};

  static std::vector<OptionSpec> specs(const std::string& timeout_help);
  /// Throws OptionFault.
  static Settings from(const Options& options);

  /// With the URL and headers filled in. Throws Fault for values that cannot go there, and TryLater.
  curl::Request request(const std::string& method, const Context& context) const;
  /// Where a link in a response leads. A server that is told it is `server_name` calls itself that, so the configured
  /// host is put back.
  std::optional<curl::Url> follow(std::string_view link, const curl::Url& from) const;
};

/// Adds a header, unless the request has one of that name.
void offer_header(curl::Request& request, const std::string& name, std::string value);

/// Throws OptionFault unless it is more than zero, and at most 512MiB.
std::size_t message_size(const Options& options, const std::string& name);

}  // namespace levity::http::client
