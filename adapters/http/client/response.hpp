#pragma once

#include <map>
#include <string>
#include <string_view>

#include "adapters/curl/library.hpp"

/// What a response's status and headers mean.
namespace levity::http::client {

/// No server can ask for a longer one.
constexpr std::chrono::seconds kLongestPause = std::chrono::minutes(10);

bool is_success(int status);
/// It is about who asks, and so would befall any request: 401, 403 and 407.
bool is_denial(int status);
/// The server, or one before it, cannot serve for now: 408, 425, 429, 502, 503 and 504.
bool is_unavailable(int status);

/// Such as "the server answered 404", with what that means where it is not plain.
std::string describe_status(int status);

/// Whether the body's end can be told from that of a broken connection.
bool is_framed(const curl::Head& head);

/// What Retry-After asks for. A date counts from the server's own, or else from `now`.
Duration retry_after(const curl::Head& head, Time now);

/// The Content-Type in small letters, without its parameters.
std::string media_type(const curl::Head& head);

/// What is not UTF-8 is read as Latin-1.
std::string as_utf8(std::string_view bytes);

/// The headers as `header.NAME`, without cookies.
TextPairs meta_of(const curl::Head& head);

/// The target with the relation `next` in a Link header (RFC 8288), or nothing.
std::string next_link(std::string_view header);

using Fields = std::map<std::string, std::string>;

/// The values whose paths start with `under`, by those paths. A body that is not JSON has none.
Fields fields_of(Bytes body, std::string_view under);

/// The target with the relation `next` in a FHIR Bundle, or nothing.
std::string next_of_bundle(const Bytes& body);

/// A server has answered, and not with what is needed.
class Denial : public TryLater {
 public:
  Denial(const std::string& cause, const curl::Head& head, Time now);

  /// Waiting alone is unlikely to help.
  bool lasting() const { return lasting_; }
  Duration pause() const { return pause_; }

 private:
  bool lasting_;
  Duration pause_;
};

/// Keeps a response, and ends one that is larger than `limit`.
class Collector final : public curl::Listener {
 public:
  explicit Collector(std::size_t limit) : limit_(limit) {}

  bool head(const curl::Head& head) override;
  bool body(std::string_view bytes) override;

  /// Its status is 0 until it has come.
  curl::Head start;
  std::string content;
  bool too_large = false;

 private:
  std::size_t limit_;
};

}  // namespace levity::http::client
