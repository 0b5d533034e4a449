#include "adapters/http/client/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "adapters/http/client/response.hpp"
#include "adapters/http/client/target.hpp"
#include "engine/support/base64.hpp"
#include "engine/support/pattern.hpp"

namespace levity::http::client {
namespace {

using std::chrono::seconds;

/// A token is renewed when this, or a quarter of its life, is left.
constexpr Duration kMargin = seconds(60);
constexpr seconds kLongestLife = std::chrono::days(1);

/// Only the errors that RFC 6749 names are fixed wording.
std::string refusal_of(int status, const std::string& error) {
  static const Pattern known("^(invalid_(request|client|grant|scope)|unauthorized_client|unsupported_grant_type)$");
  return fmt::format("the token endpoint answered {}{}", status, known.found_in(error) ? " (" + error + ")" : "");
}

Duration useful_life(const std::string& expires_in) {
  const auto stated = parse_integer(expires_in.substr(0, expires_in.find('.')));
  const Duration life = std::clamp(stated ? seconds(*stated) : kLongestLife, seconds(), kLongestLife);
  return life - std::min(kMargin, life / 4);
}

std::string host_of(const std::string& origin) {
  static const Pattern host(R"(//(.*?)(:\d+)?$)");
  return ascii_lower(host.extract(origin, 1).value_or(""));
}

}  // namespace

std::string basic_credentials(const std::string& user, const std::string& password) {
  return "Basic " + to_base64(user + ':' + password);
}

OptionSpec Tokens::spec() {
  using enum OptionType;
  OptionSpec tls = net::TlsSettings::spec();
  tls.help = "For the token endpoint. By default the outer `tls` if the host is the same, and else the system's CAs.";
  return {.name = "oauth2",
          .type = kObject,
          .help = "Bearer tokens by OAuth2's client credentials grant.",
          .members = {{.name = "token_url", .type = kText, .help = "The token endpoint.", .required = true},
                      {.name = "client_id", .type = kText, .help = "Who asks.", .required = true},
                      {.name = "client_secret",
                       .type = kText,
                       .help = "It may be left out where a certificate proves who asks.",
                       .secret = true},
                      {"scope", kTexts, "One or more scopes."},
                      {"audience", kText, "For servers that want one."},
                      {.name = "client_auth",
                       .type = kChoice,
                       .help = "Where the id and secret go: in Basic authentication, or in the form.",
                       .fallback = "header",
                       .choices = {"header", "body"}},
                      std::move(tls)}};
}

Tokens::Settings Tokens::settings_from(const Options& options, const curl::Route& route, const std::string& origin) {
  const auto& url = options.get<std::string>("token_url");
  Settings settings{tidy_url(url),
                    route,
                    {{"Content-Type", "application/x-www-form-urlencoded"}, {"Accept", "application/json"}},
                    "grant_type=client_credentials"};
  const bool same_host = host_of(checked_origin(std::array{Piece{url, {}}}, "auth")) == host_of(origin);
  if (options.has("tls") || !same_host) {
    settings.route.tls = net::TlsSettings::from(options, net::TlsRole::kClient).value_or(net::TlsSettings());
  }
  const auto add = [&](std::string_view name, const std::string& value) {
    settings.form += value.empty() ? "" : fmt::format("&{}={}", name, percent_encode(value));
  };
  const auto& id = options.get<std::string>("client_id");
  const std::string secret = options.find<std::string>("client_secret").value_or("");
  if (options.get<std::string>("client_auth") == "header" && !secret.empty()) {
    // RFC 6749, 2.3.1 has both encoded as in a form first.
    settings.headers.emplace_back("Authorization", basic_credentials(percent_encode(id), percent_encode(secret)));
  } else {
    add("client_id", id);
    add("client_secret", secret);
  }
  const auto scopes = options.find<std::vector<std::string>>("scope").value_or(std::vector<std::string>());
  add("scope", fmt::format("{}", fmt::join(scopes, " ")));
  add("audience", options.find<std::string>("audience").value_or(""));
  return settings;
}

std::string Tokens::get(const std::string& refused, const Surroundings& surroundings, Deadline deadline) {
  std::unique_lock lock(mutex_);
  if (!fetched_.wait_until(lock, surroundings.stopping, deadline, [&] { return !fetching_; })) {
    throw TryLater("no token came in time");
  }
  if (token_.credentials != refused && std::chrono::steady_clock::now() < token_.renew_at) {
    return token_.credentials;
  }
  token_ = {};
  fetching_ = true;
  const auto finish = [&](Token token) {
    lock.lock();
    token_ = std::move(token);
    fetching_ = false;
    fetched_.notify_all();
  };
  lock.unlock();
  try {
    finish(fetch(surroundings, deadline));
  } catch (...) {
    finish({});
    throw;
  }
  return token_.credentials;
}

Tokens::Token Tokens::fetch(const Surroundings& surroundings, Deadline deadline) const {
  const Deadline asked = std::chrono::steady_clock::now();
  Collector response(kMiB);
  try {
    Connector(settings_.route, surroundings)
        .perform({"POST", configured_url(settings_.url), settings_.headers, share(settings_.form)},
                 {deadline, {}, surroundings.stopping, surroundings.stopping}, response);
  } catch (const curl::Failure& failure) {
    throw TryLater(fmt::format("the token endpoint: {}", failure.what()));
  }
  Fields fields = fields_of(share(std::move(response.content)), "$");
  if (const int status = response.start.status; !is_success(status)) {
    throw Denial(refusal_of(status, fields["$.error"]), response.start, surroundings.clock());
  }
  const std::string& token = fields["$.access_token"];
  const std::string type = ascii_lower(fields["$.token_type"]);
  if (token.empty() || has_control(token) || (!type.empty() && type != "bearer")) {
    throw Denial("the token endpoint's response holds no bearer token", response.start, surroundings.clock());
  }
  return {"Bearer " + token, asked + useful_life(fields["$.expires_in"])};
}

}  // namespace levity::http::client
