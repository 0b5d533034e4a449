#include "adapters/http/client/client.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/support/function_ref.hpp"
#include "engine/support/text.hpp"

namespace levity::http::client {
namespace {

constexpr int kMostRedirects = 5;
constexpr int kUnauthorized = 401;

/// Passes a response on, unless its head shows that another request is to follow.
class Gate final : public curl::Listener {
 public:
  Gate(curl::Listener& listener, FunctionRef<bool(const curl::Head&)> is_last)
      : listener_(listener), is_last_(is_last) {}

  bool head(const curl::Head& head) override {
    open_ = is_last_(head);
    return !open_ || listener_.head(head);
  }
  bool body(std::string_view bytes) override { return open_ && listener_.body(bytes); }
  void lull() override { listener_.lull(); }

  bool is_open() const { return open_; }

 private:
  curl::Listener& listener_;
  FunctionRef<bool(const curl::Head&)> is_last_;
  bool open_ = false;
};

curl::Route without_identity(curl::Route route) {
  route.tls = {.ca = route.tls.ca, .min_version = route.tls.min_version};
  return route;
}

/// Only what describes the body goes to another host.
void strip(curl::Request& request) {
  std::erase_if(request.headers, [](const auto& header) { return ascii_lower(header.first) != "content-type"; });
}

}  // namespace

bool same_host(const curl::Url& from, const curl::Url& to) {
  const bool upgrade = from.scheme == "http" && from.port == "80" && to.scheme == "https" && to.port == "443";
  return from.same_origin(to) || (from.host == to.host && upgrade);
}

Client::Client(Settings settings, const Surroundings& surroundings)
    : settings_(std::move(settings)), surroundings_(surroundings), home_(settings_.route, surroundings) {}

void Client::exchange(curl::Request request, Deadline deadline, std::optional<Duration> silence,
                      curl::Listener& listener) {
  const curl::Patience patience{deadline, silence, surroundings_.stopping, surroundings_.abandon};
  if (std::string value = credentials("", deadline); !value.empty()) {
    request.headers.emplace_back("Authorization", std::move(value));
  }
  Connector* connector = &home_;
  bool may_renew = settings_.tokens != nullptr;
  int redirects = 0;
  while (true) {
    std::optional<curl::Url> next;
    const auto is_last = [&](const curl::Head& head) {
      next = redirects < kMostRedirects ? redirect(request, head) : std::nullopt;
      return !next && (!may_renew || head.status != kUnauthorized);
    };
    Gate gate(listener, is_last);
    connector->perform(request, patience, gate);
    if (gate.is_open()) {
      return;
    }
    if (!next) {
      may_renew = false;
      request.headers.back().second = credentials(request.headers.back().second, deadline);
      continue;
    }
    if (!same_host(request.url, *next)) {
      connector = away_ ? &*away_ : &away_.emplace(without_identity(settings_.route), surroundings_);
      may_renew = false;
      strip(request);
    }
    request.url = std::move(*next);
    ++redirects;
  }
}

std::string Client::credentials(const std::string& refused, Deadline deadline) {
  return settings_.tokens ? settings_.tokens->get(refused, surroundings_, deadline) : settings_.credentials;
}

/// Browsers answer 301, 302 and 303 with a GET, whose success would say nothing about a message.
std::optional<curl::Url> Client::redirect(const curl::Request& request, const curl::Head& head) const {
  const bool keeps_method = std::ranges::count(std::array{307, 308}, head.status) > 0;
  const bool only_reads = request.method == "GET" || request.method == "HEAD";
  const bool fits = keeps_method || (only_reads && std::ranges::count(std::array{301, 302, 303}, head.status) > 0);
  const std::string location = head.header("location");
  if (!settings_.follows_redirects || !fits || location.empty()) {
    return std::nullopt;
  }
  auto next = settings_.follow(location, request.url);
  const bool as_safe = next && (next->scheme == "https" || next->scheme == request.url.scheme);
  return as_safe && (settings_.to_other_hosts || same_host(request.url, *next)) ? next : std::nullopt;
}

void Client::alert(const std::string& cause) {
  if (std::exchange(alerted_, cause) != cause) {
    surroundings_.log.error(cause + "; nothing moves until that is put right");
  }
}

}  // namespace levity::http::client
