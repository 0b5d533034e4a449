#include "adapters/http/client/settings.hpp"

#include <array>
#include <utility>

#include "adapters/http/client/target.hpp"
#include "engine/record_reader.hpp"
#include "engine/support/pattern.hpp"

namespace levity::http::client {
namespace {

constexpr std::size_t kLargestHeaders = 256 * kKiB;

OptionSpec auth_spec() {
  using enum OptionType;
  return {.name = "auth",
          .type = kObject,
          .help = "One of `user` with `password`, `token` and `oauth2`.",
          .members = {{"user", kText, "For Basic authentication."},
                      {.name = "password", .type = kText, .help = "With `user`.", .secret = true},
                      {.name = "token", .type = kText, .help = "A fixed bearer token.", .secret = true},
                      Tokens::spec()}};
}

void set_auth(Settings& settings, const Options& auth) {
  if (names_header(settings.headers, "Authorization")) {
    throw OptionFault("auth", "`headers` has an Authorization too", "leave one of them out");
  }
  const std::string kind = auth.one_of({"user", "token", "oauth2"});
  if (auth.has("password") != (kind == "user")) {
    throw OptionFault("auth", "`user` and `password` go together");
  }
  if (kind == "oauth2") {
    settings.tokens =
        std::make_shared<Tokens>(Tokens::settings_from(auth.get<Options>(kind), settings.route, settings.origin));
  } else if (kind == "token") {
    const auto& token = auth.get<std::string>(kind);
    if (token.empty() || has_control(token)) {
      throw OptionFault("auth", "the token is empty, or holds a line end or another control character");
    }
    settings.credentials = "Bearer " + token;
  } else {
    if (auth.get<std::string>("user").find(':') != std::string::npos) {
      throw OptionFault("auth", "a user's name cannot hold `:`");
    }
    settings.credentials = basic_credentials(auth.get<std::string>("user"), auth.get<std::string>("password"));
  }
}

curl::Route route_from(const Options& options, const std::string& origin) {
  static const Pattern proxy(R"((?i)^((https?|socks5h?)://([^\s/@]+@)?[^\s/@]+:\d+/?)?$)");
  const auto tls = net::TlsSettings::from(options, net::TlsRole::kClient);
  if (tls && !ascii_lower(origin).starts_with("https:")) {
    throw OptionFault("tls", "the URL is http, so nothing would be encrypted", "write https://");
  }
  curl::Route route{tls.value_or(net::TlsSettings()), options.find<std::string>("proxy").value_or(""),
                    options.get<Duration>("connect_timeout")};
  if (!proxy.found_in(route.proxy)) {
    throw OptionFault("proxy", "expected an http, https, socks5 or socks5h URL with a port",
                      "such as http://proxy.example.org:3128");
  }
  return route;
}

}  // namespace

std::vector<OptionSpec> Settings::specs(const std::string& timeout_help) {
  using enum OptionType;
  return {
      {.name = "url",
       .type = kTemplate,
       .help = "An http or https URL. Values may stand in its path and query, and are percent-encoded.",
       .required = true},
      {"headers", kTemplates, "Headers by name."},
      auth_spec(),
      net::TlsSettings::spec(),
      {.name = "proxy",
       .type = kText,
       .help = "Such as `http://user:password@host:3128`. By default none, whatever the environment says.",
       .secret = true},
      {.name = "redirects",
       .type = kChoice,
       .help = "Which are followed. Another host gets no credentials, configured headers or certificate.",
       .fallback = "same_host",
       .choices = {"same_host", "any_host", "none"}},
      {"connect_timeout", kDuration, "For finding the host, connecting and TLS.", "10s"},
      {"timeout", kDuration, timeout_help, "30s"},
  };
}

Settings Settings::from(const Options& options) {
  Settings settings{options.get<Template>("url"), options.find<NamedTemplates>("headers").value_or(NamedTemplates())};
  settings.origin = checked_origin(settings.url.outline(), "url");
  // The outline shows only one way through an `if`, so what is outside every block must fix the origin by itself.
  const bool varies = settings.url.constant() == nullptr;
  checked_origin(std::array{Piece{settings.url.prefix(), varies ? std::optional(Value()) : std::nullopt}}, "url");
  for (const auto& [name, value] : settings.headers) {
    check_header(name, value.outline());
  }
  settings.route = route_from(options, settings.origin);
  settings.timeout = options.get<Duration>("timeout");
  settings.follows_redirects = options.get<std::string>("redirects") != "none";
  settings.to_other_hosts = options.get<std::string>("redirects") == "any_host";
  if (const auto auth = options.find<Options>("auth")) {
    set_auth(settings, *auth);
  }
  return settings;
}

curl::Request Settings::request(const std::string& method, const Context& context) const {
  curl::Request request{method, {}};
  url.fill(context, [&](Pieces pieces) { request.url = configured_url(fill_url(pieces)); });
  std::size_t size = 0;
  for (const auto& header : headers) {
    header.second.fill(context,
                       [&](Pieces pieces) { request.headers.emplace_back(header.first, fill_header(pieces)); });
    size += request.headers.back().second.size();
  }
  if (size > kLargestHeaders) {
    throw Fault("the headers are larger than 256 KiB");
  }
  return request;
}

std::optional<curl::Url> Settings::follow(std::string_view link, const curl::Url& from) const {
  auto to = curl::library().locate(tidy_url(link), from.text);
  const std::string home = configured_url(origin).host;
  if (to && from.host == home && to->host == ascii_lower(route.tls.server_name)) {
    to->text.replace(to->text.find("//") + 2, to->host.size(), home);
    to->host = home;
  }
  return to;
}

void offer_header(curl::Request& request, const std::string& name, std::string value) {
  if (!names_header(request.headers, name)) {
    request.headers.emplace_back(name, std::move(value));
  }
}

std::size_t message_size(const Options& options, const std::string& name) {
  const auto size = options.get<std::size_t>(name);
  if (size == 0 || size > RecordReader::kLargestMessage) {
    throw OptionFault(name, "it must be more than zero, and 512MiB at most");
  }
  return size;
}

}  // namespace levity::http::client
