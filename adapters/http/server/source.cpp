#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "adapters/adapters.hpp"
#include "adapters/http/server/listener.hpp"
#include "engine/record_reader.hpp"
#include "engine/support/text.hpp"

namespace levity::http::server {
namespace {

PathPattern path_from(const Options& options) {
  try {
    return PathPattern(options.get<std::string>("path"));
  } catch (const Fault& fault) {
    throw OptionFault("path", fault.cause(), fault.detail());
  }
}

std::vector<std::string> methods_from(const Options& options) {
  const std::vector<std::string> known{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"};
  const std::vector<std::string> usual{"POST", "PUT"};
  std::set<std::string> methods;
  for (const std::string& given : options.find<std::vector<std::string>>("methods").value_or(usual)) {
    if (std::ranges::count(known, ascii_upper(given)) == 0) {
      throw OptionFault("methods", "unknown method " + quote(given), suggest(given, known));
    }
    methods.insert(ascii_upper(given));
  }
  if (methods.empty()) {
    throw OptionFault("methods", "there must be a method");
  }
  return {methods.begin(), methods.end()};
}

SourceFactory make(const Options& options) {
  const ListenerSettings listener = ListenerSettings::from(options);
  const RouteSettings route{
      path_from(options), methods_from(options), Accounts::from(options), options.get<std::size_t>("max_size"),
      options.get<std::string>("ack_after") == "steps" ? options.find<Duration>("steps_timeout") : std::nullopt};
  if (route.max_size > RecordReader::kLargestMessage) {
    throw OptionFault("max_size", "it can be 512MiB at most");
  }
  SourceFactory factory{
      [listener, route](const SourceContext& context) { return make_source(listener, route, context); }};
  factory.format = std::ranges::any_of(route.methods, carries_body) ? "" : "json";
  factory.can_answer = true;
  if (const Address& address = listener.server.endpoint.address; address.port != 0) {
    factory.claim = fmt::format("{} {}{}", fmt::join(route.methods, " and "), address.text(), route.path.shape());
  }
  return factory;
}

}  // namespace
}  // namespace levity::http::server

namespace levity::adapters {

SourceComponent http_source() {
  using enum OptionType;
  const std::vector<OptionSpec> own{
      {"path", kText, "Such as `/patients`, `/patients/{mrn}` or `/files/*`.", "/*"},
      {"methods", kTexts, "The methods that it takes. By default POST and PUT."},
      http::server::Accounts::spec(),
      {"max_size", kSize, "Of a request's body.", "64MiB"},
      {.name = "ack_after",
       .type = kChoice,
       .help = "Reply once the body is stored; or once the channel's steps have run too, with 422 if they fail.",
       .fallback = "storing",
       .choices = {"storing", "steps"}},
      {"steps_timeout", kDuration, "How long a reply waits for the steps. After that, a stored body gets 200.", "10s"},
  };
  return {{"http",
           "Takes requests over HTTP, and replies with 200 once the body is synced to disk. See "
           "[Receiving over HTTP](../http-server.md).",
           "source:\n  http:\n    listen: 0.0.0.0:8080\n    path: /patients\nformat: json",
           concatenate({own, http::server::ListenerSettings::specs()})},
          http::server::make};
}

}  // namespace levity::adapters
