#include "adapters/http/server/route.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "engine/support/text.hpp"

namespace levity::http::server {
namespace {

/// A header that is not UTF-8 is Latin-1, as HTTP once had it.
std::string as_text(const std::string& bytes) {
  return is_utf8(bytes) ? bytes : Charset::named("ISO-8859-1").decode(bytes).value_or("");
}

/// Each name that the client chooses stands behind a prefix, so it cannot pass for one of the engine's.
TextPairs meta_of(const Head& head, const Target& target, const TextPairs& parameters, const Client& client) {
  constexpr std::size_t kOthers = 5;
  TextPairs meta;
  meta.reserve(client.meta.size() + kOthers + parameters.size() + target.query.size() + head.headers.size());
  meta.assign(client.meta.begin(), client.meta.end());
  meta.emplace_back("method", head.method);
  meta.emplace_back("path", target.path);
  for (const auto& [name, value] : parameters) {
    meta.emplace_back("param." + name, value);
  }
  for (const auto& [name, value] : target.query) {
    if (!is_secret_parameter(name)) {
      meta.emplace_back("query." + name, value);
    }
  }
  for (const auto& [name, value] : head.headers) {
    if (!is_secret_header(name)) {
      meta.emplace_back("header." + name, as_text(value));
    }
  }
  return meta;
}

void check_body(const Head& head, const Route& route) {
  if (head.content_length.value_or(0) > route.settings.max_size) {
    throw body_too_large(route);
  }
  const std::string coding = ascii_lower(head.header("content-encoding").value_or(""));
  if (!coding.empty() && coding != "identity") {
    throw Refusal(kUnsupportedType, "a body with a Content-Encoding is not taken; send it uncompressed", {},
                  {{"Accept-Encoding", "identity"}});
  }
  if (head.header("content-range")) {
    throw Refusal(kBadRequest, "a part of a body, with Content-Range, is not taken");
  }
}

}  // namespace

Refusal body_too_large(const Route& route) {
  return {kTooLarge, fmt::format("the body has more than {} bytes, which is max_size", route.settings.max_size)};
}

void Router::add(const std::shared_ptr<Route>& route) {
  const RouteSettings& added = route->settings;
  for (const auto& other : routes_) {
    const auto shared = std::ranges::find_first_of(added.methods, other->settings.methods);
    if (!other->stopped && shared != added.methods.end() && other->settings.path.shape() == added.path.shape()) {
      throw Fault(fmt::format("another channel on this port takes {} {}", *shared, other->settings.path.text()),
                  "give each its own `path` or `methods`");
    }
  }
  // It goes before its equals, which it may be replacing.
  const auto place = std::ranges::partition_point(
      routes_, [&](const auto& other) { return other->settings.path.more_specific_than(added.path); });
  routes_.insert(place, route);
}

void Router::remove(const std::shared_ptr<Route>& route) { std::erase(routes_, route); }

bool Router::all_stopped() const {
  return std::ranges::all_of(routes_, [](const auto& route) { return route->stopped; });
}

std::shared_ptr<Route> Router::find(const std::string& method, const Target& target, TextPairs& parameters) const {
  std::set<std::string> allowed;
  for (const auto& route : routes_) {
    std::optional<TextPairs> matched = route->settings.path.match(target);
    if (!matched) {
      continue;
    }
    const std::vector<std::string>& methods = route->settings.methods;
    if (std::ranges::count(methods, method) > 0) {
      parameters = std::move(*matched);
      return route;
    }
    allowed.insert(methods.begin(), methods.end());
  }
  if (allowed.empty()) {
    throw Refusal(kNotFound, "no channel has this path");
  }
  const std::string list = fmt::to_string(fmt::join(allowed, ", "));
  throw Refusal(kMethodNotAllowed, "this path takes only " + list, {}, {{"Allow", list}});
}

void Router::admit(const Head& head, const Client& client, Admission& admission) const {
  const Target target = Target::parse(head.target);
  TextPairs parameters;
  admission.route = find(head.method, target, parameters);
  const Route& route = *admission.route;
  std::string user = route.settings.accounts.identify(head);
  check_body(head, route);
  if (head.has_body) {
    admission.charset = {head.header("content-type").value_or(""), *route.context.format, route.context.charsets};
  }
  admission.meta = meta_of(head, target, parameters, client);
  if (!user.empty()) {
    admission.meta.emplace_back("user", std::move(user));
  }
}

}  // namespace levity::http::server
