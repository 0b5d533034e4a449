#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "adapters/net/link.hpp"
#include "adapters/net/wire.hpp"

namespace levity::net {

/// What cuts a link's waits short.
struct Patience {
  Signal stopping;
  Signal abandon;
  std::optional<Deadline> limit = {};

  Deadline within(Duration timeout) const { return std::min(after(timeout), limit.value_or(Deadline::max())); }
  bool is_over() const { return limit && after({}) >= *limit; }
};

constexpr std::string_view kRequestOver = "the request's time is over";

enum class Awaited : std::uint8_t { kReady, kLate, kStopped };
/// Waiting here, and not in Asio's reactor, saves two system calls for each message.
Awaited await(int descriptor, short events, const Signal& stop, Deadline deadline);

/// One connection of a Link, whose header says what the calls do. A call that throws LinkDown has closed it.
class Line {
 public:
  /// `endpoint` and `patience` outlive it.
  Line(Wire wire, const Endpoint& endpoint, const Patience& patience)
      : wire_(std::move(wire)), endpoint_(endpoint), patience_(patience) {}

  /// As a client. With `must_ask` the server is known to give no sign of acceptance unasked.
  void shake_hands(TlsContext& tls, bool must_ask);
  bool had_to_ask() const { return asked_; }

  bool is_open() const { return wire_.socket.is_open(); }
  void write(std::initializer_list<std::string_view> pieces);
  void finish();
  bool flushed();
  void flush();
  std::string_view read(Deadline deadline);
  std::string_view read_now();
  void close();

 private:
  void drop();
  [[noreturn]] void fail(std::string_view cause, LinkDown::End end = LinkDown::End::kOther, std::string unread = {});
  [[noreturn]] void fail_tls(const std::string& cause, std::string unread = {});
  [[noreturn]] void fail_to_write(std::string_view cause, LinkDown::End end);
  [[noreturn]] void fail_to_read(const Error& error);
  void keep_limit();
  bool ready_for(short events, const Signal& stop, Deadline deadline);

  void hear_handshake(Deadline deadline);
  bool accepted();

  void await_room(const Error& error);
  void write_plain(std::initializer_list<std::string_view> pieces);
  void send_chunk();
  bool holds_news() const;
  std::string_view read_some(Error& error);
  void drain();

  Wire wire_;
  const Endpoint& endpoint_;
  const Patience& patience_;
  /// Plain text on its way into TLS, and out of it.
  std::string chunk_;
  std::string heard_;
  Deadline ask_at_;
  Deadline accepted_at_;
  bool asked_ = false;
  bool unanswered_ = false;
};

}  // namespace levity::net
