#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "adapters/net/tls.hpp"
#include "engine/fault.hpp"
#include "engine/support/bytes.hpp"
#include "engine/support/clock.hpp"
#include "engine/support/json.hpp"

/// What libcurl does for Levity. It is in a module, which is loaded on first use.
namespace levity::curl {

/// An absolute URL as libcurl reads it. Its text is content; the other parts are in small letters.
struct Url {
  std::string text;
  std::string scheme;
  std::string host;
  std::string port;

  bool same_origin(const Url& other) const {
    return scheme == other.scheme && host == other.host && port == other.port;
  }
};

/// How a session reaches its servers.
struct Route {
  net::TlsSettings tls = {};
  /// Empty for none. The environment has no say. One that is https is verified by the system's CAs, and not by `tls`.
  std::string proxy = {};
  Duration connect_timeout = {};
};

/// When a transfer is given up.
struct Patience {
  Deadline deadline;
  /// With this, the deadline holds only until a response's head. The body may then last as long as it keeps coming.
  std::optional<Duration> silence = {};
  /// The first ends a transfer that is still connecting, and the second any.
  std::stop_token stopping = {};
  std::stop_token abandon = {};
};

/// A transfer did not come to its end.
class Failure : public TryLater {
 public:
  enum class Kind : std::uint8_t {
    /// Nothing was asked of the server.
    kUnsent,
    kTimeout,
    kClosed,
  };

  Failure(Kind kind, const std::string& cause) : TryLater(cause), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

struct Request {
  std::string method;
  Url url;
  /// They hold no control characters.
  TextPairs headers = {};
  Bytes body = {};
  /// It is not sent again when a connection ends, since the server may have acted on it.
  bool once = false;
};

/// The start of a final response.
struct Head {
  /// What was asked for.
  Url url;
  int status = 0;
  /// Names are in small letters, and the values of a repeated one are joined with commas.
  TextPairs headers = {};

  /// Empty if there is none.
  std::string header(std::string_view name) const;
};

/// Takes a response as it comes. Returning false ends the transfer, and what it throws comes out of `perform`.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual bool head(const Head& head) = 0;
  virtual bool body(std::string_view bytes) = 0;
  /// No more has come for now.
  virtual void lull() {}
};

/// Keeps connections open between requests. For one thread at a time.
class HttpSession {
 public:
  virtual ~HttpSession() = default;

  /// One request, with no redirect followed. If a connection that was kept turns out to be closed, it is sent again on
  /// a new one, unless it is to go `once`. Throws Failure.
  virtual void perform(const Request& request, const Patience& patience, Listener& listener) = 0;
};

class Library {
 public:
  virtual ~Library() = default;

  /// Resolves `reference` against `base`, which may be empty. Gives nothing for a bad URL, or one that names a user.
  virtual std::optional<Url> locate(const std::string& reference, const std::string& base) const = 0;
  /// In any of HTTP's spellings.
  virtual std::optional<Time> parse_date(const std::string& text) const = 0;

  /// It speaks only http and https.
  virtual std::unique_ptr<HttpSession> http(const Route& route) const = 0;
};

/// Throws TryLater.
const Library& library();

}  // namespace levity::curl
