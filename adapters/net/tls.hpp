#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/options.hpp"
#include "engine/support/clock.hpp"
#include "engine/support/log.hpp"

struct ssl_ctx_st;

namespace levity::net {

/// Whoever listens is the server, whichever way the messages go.
enum class TlsRole : std::uint8_t { kClient, kServer };

/// The `tls:` block. Files are PEM, named by absolute paths, and empty where none is given.
struct TlsSettings {
  TlsRole role = TlsRole::kClient;
  /// Without one a client trusts the system's CAs, and a server asks for no certificate.
  std::string ca = {};
  std::string certificate = {};
  /// The certificate's file, unless another is given.
  std::string key = {};
  std::string key_password = {};
  /// For SNI and the check of the server's name, in place of the host.
  std::string server_name = {};
  bool verify = true;
  std::vector<std::string> subjects = {};
  /// "1.2" or "1.3".
  std::string min_version = "1.2";

  bool operator==(const TlsSettings&) const = default;

  /// The option `tls`.
  static OptionSpec spec();
  /// From the options of a component that has spec() among its own; nothing if it asks for no TLS. Calls check().
  static std::optional<TlsSettings> from(const Options& options, TlsRole role);

  /// Reads the files. Throws OptionFault if they or the settings will not do.
  void check() const;
};

/// Gives an SSL_CTX the versions, ciphers, certificate, key, CAs and allowed subjects, from the files as they are now.
/// `settings` must outlive it. Without `ca` it keeps the CAs that it has. SNI and the check of the server's name belong
/// to a connection, and are left to the caller. A subject that is not allowed is X509_V_ERR_APPLICATION_VERIFICATION.
/// Throws Fault.
void configure_tls(ssl_ctx_st* context, const TlsSettings& settings);

/// Why a peer's certificate was refused, in fixed wording, from an X509_V_ERR_ code.
std::string describe_verification(std::int64_t code);

/// Follows the files of a `tls:` block. For one thread at a time.
class TlsWatch {
 public:
  /// How long before a certificate expires the warnings begin.
  static constexpr std::chrono::days kNotice{30};

  TlsWatch(const TlsSettings& settings, Log log, Clock clock);

  /// Whether a file has changed since the last call, or since this was made. It costs a stat() for each. It also warns,
  /// once a day, if the certificate or a CA has expired or soon will.
  bool changed();

 private:
  std::string stamp() const;
  void warn_of_expiry() const;

  std::string ca_;
  std::string certificate_;
  std::string key_;
  Log log_;
  Clock clock_;
  std::string stamp_;
  Time warn_at_;
};

}  // namespace levity::net
