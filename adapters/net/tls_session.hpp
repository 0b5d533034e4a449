#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "adapters/net/certificate.hpp"
#include "adapters/net/tls.hpp"

namespace levity::net {

/// TLS on one connection, with no socket in it: what comes off the wire goes into `receive`, and whatever any call
/// leaves in `take_output` must go onto the wire, in order.
class TlsSession {
 public:
  /// A client's first words are in its output at once.
  explicit TlsSession(Owned<SSL> session);
  TlsSession(const TlsSession&) = delete;
  TlsSession& operator=(const TlsSession&) = delete;

  /// Appends to `plain` all that can be decrypted by now.
  void receive(std::string_view wire, std::string& plain);
  /// Once it is established. After a failure this does nothing.
  void send(std::string_view plain);
  /// Says that all has been sent. Receiving goes on.
  void close();
  std::string take_output();

  /// This side's handshake is done.
  bool established() const { return established_; }
  /// The peer is known to have taken this side's certificate. Under TLS 1.3 a client's handshake is done before that.
  bool accepted() const { return established_ && !doubted_; }
  /// Asks the peer for new keys, which it can give only if it has accepted us. Not every peer answers at once.
  void ask_for_sign();

  /// Whether any byte has come.
  bool heard() const { return heard_; }
  /// The peer has said that it has sent all.
  bool closed() const { return closed_; }
  /// In fixed wording. Empty while all is well.
  const std::string& failure() const { return failure_; }

  /// If it was verified.
  const X509* peer_certificate() const;

 private:
  static void observe(int sent, int version, int content_type, const void* message, std::size_t size, SSL* session,
                      void* self);
  void handshake();
  void note_outcome(int result);
  std::string describe_failure() const;

  Owned<SSL> session_;
  bool established_ = false;
  bool doubted_ = false;
  bool heard_ = false;
  bool closed_ = false;
  std::string failure_;
};

/// Makes an endpoint's sessions, from its files as they are at the moment. For one thread at a time. It must outlive
/// its sessions.
class TlsContext {
 public:
  /// How often `refresh` is due when no session is made.
  static constexpr Duration kRefresh{3'600'000};

  TlsContext(TlsSettings settings, const Log& log, const Clock& clock);
  TlsContext(const TlsContext&) = delete;
  TlsContext& operator=(const TlsContext&) = delete;

  /// Reads files that have changed, and warns of expiry. While the new files will not do, the old ones stay in use.
  void refresh();
  /// A client checks that the server is `host`, unless the settings name another. Throws Fault.
  std::unique_ptr<TlsSession> begin(const std::string& host);
  /// The subject of an established session's peer, if that is verified. Warns if its certificate expires soon.
  std::string identify(const TlsSession& session);

 private:
  void load();

  TlsSettings settings_;
  Log log_;
  Clock clock_;
  TlsWatch watch_;
  Owned<SSL_CTX> context_;
  std::string failure_;
  std::set<std::string> warned_;
  std::chrono::sys_days warned_on_;
};

std::string describe_tls_failure(const std::string& peer, const std::string& cause);
/// Why a handshake is given up, by whether the peer has said anything.
std::string describe_slow_handshake(const TlsSession& session);

}  // namespace levity::net
