#include "adapters/curl/module/handle.hpp"

#include <fmt/format.h>
#include <openssl/x509.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <system_error>
#include <utility>

#include "engine/support/pattern.hpp"
#include "engine/support/restore.hpp"
#include "engine/support/text.hpp"

namespace levity::curl {
namespace {

constexpr Duration kLongestPoll{60'000};

using Locator = std::unique_ptr<CURLU, Releaser<curl_url_cleanup>>;

std::string part_of(const Locator& url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url.get(), part, &text, flags);
  const std::unique_ptr<char, Releaser<curl_free>> owned(text);
  return text == nullptr ? "" : text;
}

/// The file that OpenSSL's own default names, so that every adapter trusts the same CAs.
const char* system_cas() {
  const char* named = secure_getenv(X509_get_default_cert_file_env());
  return named == nullptr ? X509_get_default_cert_file() : named;
}

/// libcurl's own account can name hosts that a server chose. OpenSSL's reason, at its end, is fixed wording.
std::string tls_reason(const char* account) {
  static const Pattern reason("SSL routines::([a-z0-9 ]+)");
  return reason.extract(account, 1).value_or("");
}

const char* socks_trouble(long code) {
  switch (code) {
    case CURLPX_NO_AUTH:
    case CURLPX_USER_REJECTED:
      return "the proxy wants another user or password";
    case CURLPX_REPLY_NOT_ALLOWED:
      return "the proxy's rules do not allow the connection";
    case CURLPX_REPLY_CONNECTION_REFUSED:
    case CURLPX_REPLY_GENERAL_SERVER_FAILURE:
    case CURLPX_REPLY_HOST_UNREACHABLE:
    case CURLPX_REPLY_NETWORK_UNREACHABLE:
    case CURLPX_REPLY_TTL_EXPIRED:
      return "the proxy cannot reach the server";
    case CURLPX_RESOLVE_HOST:
      return "the server's name is not known here; with socks5h the proxy looks it up";
    default:
      return "the SOCKS5 handshake with the proxy failed";
  }
}

}  // namespace

void append(List& list, const std::string& line) {
  curl_slist* longer = curl_slist_append(list.get(), line.c_str());
  if (longer == nullptr) {
    throw std::bad_alloc();
  }
  if (!list) {
    list.reset(longer);
  }
}

std::optional<Url> locate(const std::string& reference, const std::string& base) {
  const Locator url(curl_url());
  const auto take = [&](const std::string& text) {
    return text.find('\0') == std::string::npos &&
           curl_url_set(url.get(), CURLUPART_URL, text.c_str(), CURLU_DISALLOW_USER) == CURLUE_OK;
  };
  if (!url || (!base.empty() && !take(base)) || !take(reference)) {
    return std::nullopt;
  }
  return Url{part_of(url, CURLUPART_URL), ascii_lower(part_of(url, CURLUPART_SCHEME)),
             ascii_lower(part_of(url, CURLUPART_HOST)), part_of(url, CURLUPART_PORT, CURLU_DEFAULT_PORT)};
}

Handle::Handle(Route route, const char* protocols)
    : route_(std::move(route)), multi_(curl_multi_init()), easy_(curl_easy_init()) {
  if (!multi_ || !easy_) {
    throw Failure(Failure::Kind::kUnsent, "libcurl cannot start");
  }
  set(CURLOPT_PROTOCOLS_STR, protocols);
  set(CURLOPT_NOSIGNAL, 1);
  set(CURLOPT_QUICK_EXIT, 1);  // Otherwise giving up waits for a name's lookup to end.
  set(CURLOPT_TCP_KEEPALIVE, 1);
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_CONNECTTIMEOUT_MS, long{route_.connect_timeout.count()});
  set(CURLOPT_PREREQDATA, this);
  set(
      CURLOPT_PREREQFUNCTION, +[](void* self, char*, char*, int, int) {
        Handle& handle = *static_cast<Handle*>(self);
        const bool again = std::exchange(handle.connected_, true);
        return again && handle.once_ ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
      });
  set(CURLOPT_CLOSESOCKETDATA, this);
  set(
      CURLOPT_CLOSESOCKETFUNCTION, +[](void* self, curl_socket_t socket) {
        if (static_cast<Handle*>(self)->giving_up_) {
          const linger at_once{1, 0};  // The kernel must not go on sending a request that was given up.
          setsockopt(socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
        }
        return close(socket);
      });
  set_proxy();
  set_tls();
}

void Handle::require(CURLcode code) {
  if (code != CURLE_OK) {
    throw Failure(Failure::Kind::kUnsent, fmt::format("libcurl refuses a setting: {}", curl_easy_strerror(code)));
  }
}

void Handle::set_proxy() {
  // Empty texts override the environment's variables.
  set(CURLOPT_PROXY, route_.proxy.c_str());
  set(CURLOPT_NOPROXY, "");
  set(CURLOPT_PROXY_CAINFO, system_cas());
  set(CURLOPT_PROXY_CAPATH, nullptr);
  set(CURLOPT_PROXY_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  set(CURLOPT_SOCKOPTDATA, this);
  set(
      CURLOPT_SOCKOPTFUNCTION, +[](void* self, curl_socket_t, curlsocktype) {
        static_cast<Handle*>(self)->handshakes_ = 0;
        return CURL_SOCKOPT_OK;
      });
}

/// libcurl does not say whom a handshake is with, but the first on a socket is with the nearest peer.
bool Handle::is_at_tls_proxy() const { return handshakes_ == 1 && ascii_lower(route_.proxy).starts_with("https:"); }

void Handle::set_tls() {
  const net::TlsSettings& tls = route_.tls;
  set(CURLOPT_SSL_VERIFYPEER, tls.verify ? 1 : 0);
  set(CURLOPT_SSL_VERIFYHOST, tls.verify ? 2 : 0);
  // libcurl adds these to the context after the callback, so its own defaults would be trusted beside a private CA.
  set(CURLOPT_CAINFO, tls.ca.empty() ? system_cas() : tls.ca.c_str());
  set(CURLOPT_CAPATH, nullptr);
  set(CURLOPT_SSL_CTX_DATA, this);
  set(
      CURLOPT_SSL_CTX_FUNCTION, +[](CURL*, void* context, void* self) {
        Handle& handle = *static_cast<Handle*>(self);
        ++handle.handshakes_;
        if (handle.is_at_tls_proxy()) {
          return CURLE_OK;
        }
        const bool ready = handle.guarded([&] {
          try {
            net::configure_tls(static_cast<ssl_ctx_st*>(context), handle.route_.tls);
          } catch (const Fault& fault) {
            throw Failure(Failure::Kind::kUnsent, fault.cause());
          }
          return true;
        });
        return ready ? CURLE_OK : CURLE_ABORTED_BY_CALLBACK;
      });
}

/// libcurl takes the name for TLS from the URL. So another name goes there, and the connection makes a detour.
void Handle::aim(const Url& url) {
  const std::string& name = route_.tls.server_name;
  std::string text = url.text;
  List detour;
  if (!name.empty()) {
    const Locator renamed(curl_url());
    if (curl_url_set(renamed.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK ||
        curl_url_set(renamed.get(), CURLUPART_HOST, name.c_str(), 0) != CURLUE_OK) {
      throw Failure(Failure::Kind::kUnsent, "server_name is not a host's name");
    }
    text = part_of(renamed, CURLUPART_URL);
    append(detour, fmt::format("::{}:{}", url.host, url.port));
  }
  set(CURLOPT_CONNECT_TO, detour.get());
  detour_ = std::move(detour);
  set(CURLOPT_URL, text.c_str());
}

bool Handle::guarded(FunctionRef<bool()> work) noexcept {
  try {
    declined_ = declined_ || !work();
  } catch (...) {
    thrown_ = std::current_exception();
    declined_ = true;
  }
  return !declined_;
}

void Handle::run(const Patience& patience, FunctionRef<void()> lull) {
  connected_ = false;
  heard_ = false;
  declined_ = false;
  const auto wake = [this] { curl_multi_wakeup(multi_.get()); };
  const std::stop_callback on_stopping(patience.stopping, wake);
  const std::stop_callback on_abandon(patience.abandon, wake);
  CURLcode code = CURLE_OK;
  curl_multi_add_handle(multi_.get(), easy_.get());
  try {
    code = drive(patience, lull);
  } catch (...) {
    const Restore usual(giving_up_, true);
    curl_multi_remove_handle(multi_.get(), easy_.get());
    throw;
  }
  curl_multi_remove_handle(multi_.get(), easy_.get());
  if (thrown_) {
    std::rethrow_exception(std::exchange(thrown_, nullptr));
  }
  if (code != CURLE_OK && !declined_) {
    throw failure_for(code);
  }
}

CURLcode Handle::drive(const Patience& patience, FunctionRef<void()> lull) {
  using enum Failure::Kind;
  Deadline deadline = patience.deadline;
  const char* overdue = "no whole response came in time";
  while (true) {
    if (patience.abandon.stop_requested() || (patience.stopping.stop_requested() && !connected_)) {
      throw Failure(kUnsent, "the engine is stopping");
    }
    if (std::chrono::steady_clock::now() >= deadline) {
      throw connected_ ? Failure(kTimeout, overdue) : Failure(kUnsent, "no connection was made in time");
    }
    int count = 0;
    if (const CURLMcode code = curl_multi_perform(multi_.get(), &count); code != CURLM_OK) {
      throw Failure(kUnsent, fmt::format("libcurl failed: {}", curl_multi_strerror(code)));
    }
    if (const CURLMsg* done = curl_multi_info_read(multi_.get(), &count)) {
      return done->data.result;
    }
    lull();
    if (std::exchange(heard_, false) && patience.silence) {
      deadline = after(*patience.silence);
      overdue = "the response has been silent for too long";
    }
    const auto left = std::chrono::ceil<Duration>(deadline - std::chrono::steady_clock::now());
    curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(std::clamp(left, Duration(), kLongestPoll).count()),
                    nullptr);
  }
}

long Handle::info(CURLINFO name) const {
  long value = 0;
  curl_easy_getinfo(easy_.get(), name, &value);
  return value;
}

std::optional<std::string> Handle::trouble_with_proxy(CURLcode code) const {
  constexpr long kFirstRefusal = 300;
  if (const long status = info(CURLINFO_HTTP_CONNECTCODE); status >= kFirstRefusal) {
    return fmt::format("the proxy answered {}", status);
  }
  if (code == CURLE_PROXY) {
    return socks_trouble(info(CURLINFO_PROXY_ERROR));
  }
  if (code == CURLE_PEER_FAILED_VERIFICATION && is_at_tls_proxy()) {
    return "the proxy's certificate has expired, is for another name, or is not from a CA that the system trusts";
  }
  if (code == CURLE_SSL_CONNECT_ERROR && is_at_tls_proxy()) {
    return "the TLS handshake with the proxy failed; for one without TLS, write http://";
  }
  return std::nullopt;
}

Failure Handle::failure_for(CURLcode code) const {
  using enum Failure::Kind;
  if (const auto trouble = trouble_with_proxy(code)) {
    return {kUnsent, *trouble};
  }
  if (code == CURLE_PEER_FAILED_VERIFICATION) {
    // Where the chain is good, libcurl has gone on to check the name, and has left the result as "not yet known".
    const long result = info(CURLINFO_SSL_VERIFYRESULT);
    const bool chain_fails = result != X509_V_OK && result != X509_V_ERR_UNSPECIFIED;
    return {kUnsent, "TLS: " + net::describe_verification(chain_fails ? result : X509_V_ERR_HOSTNAME_MISMATCH)};
  }
  if (const std::string reason = tls_reason(error_.data()); !reason.empty()) {
    return {connected_ && reason.find("alert") == std::string::npos ? kClosed : kUnsent, "TLS: " + reason};
  }
  switch (code) {
    case CURLE_COULDNT_CONNECT:
      return {kUnsent, fmt::format("cannot connect{}: {}", route_.proxy.empty() ? "" : " to the proxy",
                                   std::generic_category().message(static_cast<int>(info(CURLINFO_OS_ERRNO))))};
    case CURLE_OPERATION_TIMEDOUT:
      return {kUnsent, "no connection was made within connect_timeout"};
    case CURLE_ABORTED_BY_CALLBACK:  // See send_once.
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
      return {connected_ ? kClosed : kUnsent, "the connection ended before the response did"};
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
      return {kClosed, "the server does not speak the URL's protocol"};
    default:
      return {connected_ ? kClosed : kUnsent, curl_easy_strerror(code)};
  }
}

}  // namespace levity::curl
