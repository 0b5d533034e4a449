#pragma once

#include <curl/curl.h>

#include <array>
#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "adapters/curl/library.hpp"
#include "engine/support/function_ref.hpp"

namespace levity::curl {

template <auto release>
struct Releaser {
  void operator()(auto* object) const { release(object); }
};
using List = std::unique_ptr<curl_slist, Releaser<curl_slist_free_all>>;

void append(List& list, const std::string& line);

/// What every protocol needs of libcurl: a route, kept connections, and transfers that end on time or when told to.
class Handle {
 public:
  /// `protocols` is as CURLOPT_PROTOCOLS_STR takes it.
  Handle(Route route, const char* protocols);
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  /// An option stays for later transfers.
  void set(CURLoption option, auto value) { require(curl_easy_setopt(easy_.get(), option, value)); }
  void set(CURLoption option, int value) { set(option, long{value}); }
  void aim(const Url& url);
  /// Otherwise libcurl starts over when a kept connection ends with no response, though the server may have read all.
  void send_once(bool once) { once_ = once; }

  /// Runs the transfer, and calls `lull` before each wait. Throws Failure, or what `guarded` caught.
  void run(const Patience& patience, FunctionRef<void()> lull);

  /// For callbacks, since libcurl cannot pass exceptions on. Gives what `work` gives, which is whether to go on.
  bool guarded(FunctionRef<bool()> work) noexcept;
  /// Some of a response's body may come, or has. See Patience::silence.
  void heard() { heard_ = true; }

 private:
  static void require(CURLcode code);
  void set_proxy();
  void set_tls();
  bool is_at_tls_proxy() const;
  CURLcode drive(const Patience& patience, FunctionRef<void()> lull);
  Failure failure_for(CURLcode code) const;
  std::optional<std::string> trouble_with_proxy(CURLcode code) const;
  long info(CURLINFO name) const;

  Route route_;
  List detour_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::exception_ptr thrown_;
  /// How many have begun on the newest socket.
  int handshakes_ = 0;
  bool once_ = false;
  bool connected_ = false;
  bool heard_ = false;
  bool declined_ = false;
  bool giving_up_ = false;
  std::unique_ptr<CURLM, Releaser<curl_multi_cleanup>> multi_;
  std::unique_ptr<CURL, Releaser<curl_easy_cleanup>> easy_;
};

std::optional<Url> locate(const std::string& reference, const std::string& base);
std::unique_ptr<HttpSession> http_session(const Route& route);

}  // namespace levity::curl
