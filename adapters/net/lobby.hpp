#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "adapters/net/complaints.hpp"
#include "adapters/net/wire.hpp"
#include "engine/destination.hpp"

namespace levity::net {

/// Where the receivers of a listening destination wait until it has something to send. With TLS it has a thread,
/// because a handshake cannot wait that long, and a stranger's must hold up nobody.
class Lobby {
 public:
  /// The arguments outlive it. `tls` may be null, and is the lobby's to use from now on.
  Lobby(asio::io_context& io, const Endpoint& endpoint, const DestinationContext& context, TlsContext* tls);

  /// Listens, unless it does already. Throws Fault.
  void open();
  /// Readable when a receiver may have come.
  int descriptor() { return tls_ == nullptr ? acceptor_.native_handle() : arrived_.descriptor(); }

  bool has_receiver();
  /// The one that came last; the others are sent away. Throws Fault if there is none and none can be accepted.
  std::optional<Wire> take();

 private:
  struct Stranger {
    Wire wire;
    std::string host;
    Deadline deadline;
  };

  void accept_waiting();
  void admit(Wire wire);
  void serve(const std::stop_token& stop);
  /// Returns whether it is a stranger no more, one way or the other.
  bool advance(Stranger& stranger);

  asio::io_context& io_;
  const Endpoint& endpoint_;
  const DestinationContext& context_;
  TlsContext* tls_;
  Complaints complaints_;
  Acceptor acceptor_;
  std::deque<Stranger> strangers_;
  Signal arrived_;

  std::mutex mutex_;
  std::deque<Wire> receivers_;
  Error accept_error_;

  std::jthread thread_;
};

}  // namespace levity::net
