#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "adapters/http/server/auth.hpp"
#include "adapters/http/server/body_charset.hpp"
#include "adapters/http/server/target.hpp"
#include "adapters/net/complaints.hpp"
#include "engine/source.hpp"

namespace levity::http::server {

/// The options that are a channel's own, even where it shares a port.
struct RouteSettings {
  PathPattern path;
  std::vector<std::string> methods;
  Accounts accounts;
  std::size_t max_size = 0;
  /// How long a reply waits for the channel's steps, if it does.
  std::optional<Duration> steps_timeout = {};
};

/// The way into one channel.
struct Route {
  RouteSettings settings;
  SourceContext context;
  net::Complaints complaints{context.log, context.clock};
  /// Its requests are told to come again.
  bool stopped = false;
};

/// Who is at the other end of a connection.
struct Client {
  Address address;
  /// What the connection knows of it, for `meta`.
  TextPairs meta;
};

/// A request whose head is in order.
struct Admission {
  std::shared_ptr<Route> route;
  TextPairs meta;
  BodyCharset charset;
};

/// The routes on one port.
class Router {
 public:
  /// Throws Fault if a route that has not been stopped has the same path and one of the same methods.
  void add(const std::shared_ptr<Route>& route);
  void remove(const std::shared_ptr<Route>& route);
  bool all_stopped() const;

  /// Judges all that can be judged without the body. Sets `admission.route` as soon as that is known. Throws Refusal.
  void admit(const Head& head, const Client& client, Admission& admission) const;

 private:
  std::shared_ptr<Route> find(const std::string& method, const Target& target, TextPairs& parameters) const;

  /// The most specific first.
  std::vector<std::shared_ptr<Route>> routes_;
};

Refusal body_too_large(const Route& route);

}  // namespace levity::http::server
