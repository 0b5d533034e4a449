#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/fault.hpp"
#include "engine/support/json.hpp"

namespace levity::http::server {

/// The statuses that the source gives of its own accord.
constexpr int kOk = 200;
constexpr int kNoContent = 204;
constexpr int kMultiStatus = 207;
constexpr int kNotModified = 304;
constexpr int kBadRequest = 400;
constexpr int kUnauthorized = 401;
constexpr int kForbidden = 403;
constexpr int kNotFound = 404;
constexpr int kMethodNotAllowed = 405;
constexpr int kProxyUnauthorized = 407;
constexpr int kRequestTimeout = 408;
constexpr int kTooLarge = 413;
constexpr int kUnsupportedType = 415;
constexpr int kExpectationFailed = 417;
constexpr int kUnprocessable = 422;
constexpr int kHeadTooLarge = 431;
constexpr int kServerError = 500;
constexpr int kNotImplemented = 501;
constexpr int kBadGateway = 502;
constexpr int kUnavailable = 503;
constexpr int kGatewayTimeout = 504;

/// Whether requests of a method are meant to have a body.
inline bool carries_body(std::string_view method) { return method == "POST" || method == "PUT" || method == "PATCH"; }

/// Adds a value, after any that its name has already.
inline void add_joined(TextPairs& pairs, std::string name, std::string_view value, std::string_view separator) {
  const auto found = std::ranges::find(pairs, name, &TextPairs::value_type::first);
  if (found == pairs.end()) {
    pairs.emplace_back(std::move(name), value);
  } else {
    found->second.append(separator).append(value);
  }
}

/// All of a request that comes before its body.
struct Head {
  std::string method = {};
  std::string target = {};
  /// Names are in small letters. The values of a name that repeats are joined by ", ".
  TextPairs headers = {};
  bool http_1_0 = false;
  bool keep_alive = false;
  bool has_body = false;
  std::optional<std::uint64_t> content_length = {};

  std::optional<std::string_view> header(std::string_view name) const {
    const auto found = std::ranges::find(headers, name, &TextPairs::value_type::first);
    return found == headers.end() ? std::nullopt : std::optional<std::string_view>(found->second);
  }
};

/// What the client is told.
struct HttpReply {
  int status = kOk;
  /// Without those that frame the reply. Names are tokens, and values have no control characters.
  TextPairs headers = {};
  std::string body = {};
};

/// Why a request is not taken. The client is told both its cause and its detail.
class Refusal : public Fault {
 public:
  Refusal(int status, std::string cause, std::string detail = {}, TextPairs headers = {})
      : Fault(std::move(cause), std::move(detail)), status_(status), headers_(std::move(headers)) {}

  int status() const { return status_; }
  const TextPairs& headers() const { return headers_; }

 private:
  int status_;
  TextPairs headers_;
};

}  // namespace levity::http::server
