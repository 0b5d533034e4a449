#include "adapters/net/tls_session.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <utility>

namespace levity::net {
namespace {

/// Those that a peer's alert brings are worded as its view of us.
const char* words_for(int reason) {
  switch (reason) {
    case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE:
      return "it sent no certificate, and `tls.ca` demands one";
    case SSL_R_UNSUPPORTED_PROTOCOL:
    case SSL_R_VERSION_TOO_LOW:
      return "its version of TLS is older than `tls.min_version`";
    case SSL_R_NO_SHARED_CIPHER:
      return "it offers no cipher that is safe and suits our key";
    case SSL_R_TLSV1_ALERT_PROTOCOL_VERSION:
      return "it has no version of TLS in common with us; see `tls.min_version`";
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
      return "it demands a certificate; give `tls.certificate` and `tls.key`";
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
      return "it refused our certificate, as coming from an unknown CA";
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
      return "it refused our certificate, as expired";
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_REVOKED:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
    case SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE:
    case SSL_R_TLSV1_ALERT_ACCESS_DENIED:
      return "it refused our certificate";
    case SSL_R_SSLV3_ALERT_HANDSHAKE_FAILURE:
      return "it refused the handshake: it may want another certificate from us, or another cipher";
    case SSL_R_TLSV1_UNRECOGNIZED_NAME:
      return "it does not serve the name that we asked for; see `tls.server_name`";
    default:
      return nullptr;
  }
}

/// A handshake, an alert, or the old form of hello that some clients still use to offer TLS 1.2.
bool can_begin_tls(char first) {
  const auto byte = static_cast<unsigned char>(first);
  return byte == SSL3_RT_HANDSHAKE || byte == SSL3_RT_ALERT || byte == 0x80;
}

/// They take over 1 MiB, so all lanes and sources share them. OpenSSL locks a store for itself.
X509_STORE* system_cas() {
  static const Owned<X509_STORE> cas = [] {
    Owned<X509_STORE> store(X509_STORE_new());
    if (!store || X509_STORE_set_default_paths(store.get()) != 1) {
      throw Fault("cannot read the system's CAs: " + take_openssl_error());
    }
    return store;
  }();
  return cas.get();
}

void expect_server(SSL* session, const std::string& name) {
  // An address is checked as one, and is not allowed in SNI.
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name.c_str()) == 1) {
    return;
  }
  ERR_clear_error();
  SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  if (name.empty() || SSL_set1_host(session, name.c_str()) != 1 ||
      SSL_set_tlsext_host_name(session, name.c_str()) != 1) {
    throw Fault("TLS cannot ask for the server's name: " + take_openssl_error());
  }
}

}  // namespace

TlsSession::TlsSession(Owned<SSL> session) : session_(std::move(session)) {
  SSL_set_bio(session_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  if (SSL_is_server(session_.get()) == 0) {
    SSL_set_msg_callback(session_.get(), observe);
    SSL_set_msg_callback_arg(session_.get(), this);
    handshake();
  }
}

void TlsSession::observe(int sent, int version, int content_type, const void* message, std::size_t size,
                         SSL* /*session*/, void* self) {
  if (sent != 0 || version != TLS1_3_VERSION || content_type != SSL3_RT_HANDSHAKE || size == 0) {
    return;
  }
  bool& doubted = static_cast<TlsSession*>(self)->doubted_;
  const int type = *static_cast<const unsigned char*>(message);
  if (type == SSL3_MT_CERTIFICATE_REQUEST) {
    doubted = true;
  } else if (type == SSL3_MT_NEWSESSION_TICKET || type == SSL3_MT_KEY_UPDATE) {
    doubted = false;
  }
}

void TlsSession::handshake() {
  ERR_clear_error();
  const int result = SSL_do_handshake(session_.get());
  established_ = established_ || result == 1;
  note_outcome(result);
}

void TlsSession::receive(std::string_view wire, std::string& plain) {
  SSL* session = session_.get();
  if (!wire.empty() && !std::exchange(heard_, true) && !can_begin_tls(wire.front())) {
    failure_ = SSL_is_server(session) != 0 ? "it sent plain text to a TLS port" : "it answered in plain text";
  }
  if (wire.empty() || closed_ || !failure_.empty()) {
    return;
  }
  BIO_write(SSL_get_rbio(session), wire.data(), static_cast<int>(wire.size()));
  if (!established_) {
    handshake();
  }
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  for (bool more = established_; more;) {
    ERR_clear_error();
    const int size = SSL_read(session, record.data(), record.size());
    if (size <= 0) {
      note_outcome(size);
      break;
    }
    plain.append(record.data(), size);
    doubted_ = false;
    more = SSL_has_pending(session) != 0 || BIO_ctrl_pending(SSL_get_rbio(session)) > 0;
  }
  // OpenSSL would put this off until the next write. A client that asked for a sign waits for it.
  if (established_ && failure_.empty() && SSL_get_key_update_type(session) != SSL_KEY_UPDATE_NONE) {
    SSL_key_update(session, SSL_KEY_UPDATE_NOT_REQUESTED);
    handshake();
  }
}

void TlsSession::send(std::string_view plain) {
  if (std::size_t written = 0; !plain.empty() && failure_.empty()) {
    note_outcome(SSL_write_ex(session_.get(), plain.data(), plain.size(), &written));
  }
}

void TlsSession::close() {
  if (established_ && failure_.empty() && (SSL_get_shutdown(session_.get()) & SSL_SENT_SHUTDOWN) == 0) {
    SSL_shutdown(session_.get());
    ERR_clear_error();
  }
}

void TlsSession::ask_for_sign() {
  if (failure_.empty() && SSL_get_shutdown(session_.get()) == 0 &&
      SSL_key_update(session_.get(), SSL_KEY_UPDATE_REQUESTED) == 1) {
    handshake();
  }
}

std::string TlsSession::take_output() {
  BIO* output = SSL_get_wbio(session_.get());
  std::string bytes(BIO_ctrl_pending(output), '\0');
  if (std::size_t size = 0; !bytes.empty()) {
    BIO_read_ex(output, bytes.data(), bytes.size(), &size);
  }
  return bytes;
}

void TlsSession::note_outcome(int result) {
  const int error = result > 0 ? SSL_ERROR_NONE : SSL_get_error(session_.get(), result);
  if (error == SSL_ERROR_ZERO_RETURN && established_) {
    closed_ = true;
  } else if (error != SSL_ERROR_NONE && error != SSL_ERROR_WANT_READ) {
    failure_ = error == SSL_ERROR_ZERO_RETURN ? "it broke off the handshake" : describe_failure();
    ERR_clear_error();
  }
}

std::string TlsSession::describe_failure() const {
  const int reason = ERR_GET_REASON(ERR_peek_last_error());
  if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED) {
    return describe_verification(SSL_get_verify_result(session_.get()));
  }
  const char* words = words_for(reason);
  return words == nullptr ? take_openssl_error() : words;
}

const X509* TlsSession::peer_certificate() const {
  const bool verified = (SSL_get_verify_mode(session_.get()) & SSL_VERIFY_PEER) != 0;
  return verified ? SSL_get0_peer_certificate(session_.get()) : nullptr;
}

TlsContext::TlsContext(TlsSettings settings, const Log& log, const Clock& clock)
    : settings_(std::move(settings)), log_(log), clock_(clock), watch_(settings_, log, clock) {
  if (!settings_.verify && settings_.role == TlsRole::kClient) {
    log_.warn("with `tls.verify: false`, anyone can pose as the server");
  }
  refresh();
}

void TlsContext::load() {
  Owned<SSL_CTX> context(SSL_CTX_new(settings_.role == TlsRole::kServer ? TLS_server_method() : TLS_client_method()));
  configure_tls(context.get(), settings_);
  if (settings_.role == TlsRole::kClient && settings_.verify && settings_.ca.empty()) {
    SSL_CTX_set1_cert_store(context.get(), system_cas());
  }
  // A client that never reads would leave tickets unread, and its close would then be a reset that loses data. And
  // without them, every connection is held to the CAs and subjects of its moment.
  SSL_CTX_set_num_tickets(context.get(), 0);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE);
  SSL_CTX_set_dh_auto(context.get(), 1);
  SSL_CTX_set_read_ahead(context.get(), 1);
  context_ = std::move(context);
}

void TlsContext::refresh() {
  const bool changed = watch_.changed();
  if (!changed && context_ && failure_.empty()) {
    return;
  }
  try {
    load();
    if (!std::exchange(failure_, "").empty() || changed) {
      log_.info("the files of `tls` have changed, and new connections use them");
    }
  } catch (const Fault& fault) {
    if (std::exchange(failure_, fault.cause()) != fault.cause()) {
      log_.error(failure_ + (context_ ? "; the earlier files of `tls` stay in use" : ""));
    }
  }
}

std::unique_ptr<TlsSession> TlsContext::begin(const std::string& host) {
  refresh();
  Owned<SSL> session(context_ ? SSL_new(context_.get()) : nullptr);
  if (!session) {
    throw Fault(context_ ? take_openssl_error() : failure_);
  }
  if (settings_.role == TlsRole::kServer) {
    SSL_set_accept_state(session.get());
  } else {
    SSL_set_connect_state(session.get());
    expect_server(session.get(), settings_.server_name.empty() ? host : settings_.server_name);
  }
  return std::make_unique<TlsSession>(std::move(session));
}

std::string TlsContext::identify(const TlsSession& session) {
  const X509* certificate = session.peer_certificate();
  if (certificate == nullptr) {
    return "";
  }
  const Time now = clock_();
  if (const auto today = std::chrono::floor<std::chrono::days>(now); std::exchange(warned_on_, today) != today) {
    warned_.clear();
  }
  std::string subject = subject_of(*certificate);
  const std::string expiry = describe_expiry(*certificate, now, TlsWatch::kNotice);
  if (!expiry.empty() && warned_.insert(subject).second) {
    log_.warn(fmt::format("the certificate of the peer {} {}", subject, expiry));
  }
  return subject;
}

std::string describe_tls_failure(const std::string& peer, const std::string& cause) {
  return fmt::format("TLS with {} failed: {}", peer, cause);
}

std::string describe_slow_handshake(const TlsSession& session) {
  return session.heard() ? "the handshake did not end within connect_timeout"
                         : "no answer to the handshake within connect_timeout; it may not speak TLS on that port";
}

}  // namespace levity::net
