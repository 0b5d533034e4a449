#include "adapters/net/tls.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "adapters/net/certificate.hpp"

namespace levity::net {
namespace {

/// Forward secrecy always. AES-128-GCM is the quickest, and CBC is the last resort of old Java and Windows.
constexpr const char* kCiphers12 = "ECDHE+AES128+AESGCM:ECDHE+AESGCM:ECDHE+CHACHA20:DHE+aRSA+AESGCM:ECDHE+AES:!AESCCM";
constexpr const char* kCiphers13 = "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256";

void must(bool succeeded, const std::string& what) {
  if (!succeeded) {
    throw Fault(fmt::format("cannot use {}: {}", what, take_openssl_error()));
  }
}

void present_certificate(SSL_CTX* context, const TlsSettings& settings) {
  const std::vector<Owned<X509>> chain = read_certificates(settings.certificate);
  const Owned<EVP_PKEY> key = read_key(settings.key, settings.key_password);
  if (X509_check_private_key(chain.front().get(), key.get()) != 1) {
    ERR_clear_error();
    throw Fault(fmt::format("the key in {} does not belong to the first certificate in {}", settings.key,
                            settings.certificate));
  }
  must(SSL_CTX_use_certificate(context, chain.front().get()) == 1, settings.certificate);
  must(SSL_CTX_use_PrivateKey(context, key.get()) == 1, settings.key);
  for (std::size_t i = 1; i < chain.size(); ++i) {
    must(SSL_CTX_add1_chain_cert(context, chain[i].get()) == 1, settings.certificate);
  }
}

/// In a store that only verifies, so that CAs which a library adds to the context later are not trusted as well.
void trust(SSL_CTX* context, const TlsSettings& settings) {
  const Owned<X509_STORE> store(X509_STORE_new());
  for (const Owned<X509>& ca : read_certificates(settings.ca)) {
    must(X509_STORE_add_cert(store.get(), ca.get()) == 1, settings.ca);
    if (settings.role == TlsRole::kServer && X509_check_ca(ca.get()) != 0) {
      SSL_CTX_add_client_CA(context, ca.get());  // By these names a client picks among its certificates.
    }
  }
  // What is in the file is trusted, be it a root, an intermediate CA or the peer's own certificate.
  X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN);
  must(SSL_CTX_set1_verify_cert_store(context, store.get()) == 1, settings.ca);
}

int verify_with_subjects(X509_STORE_CTX* verification, void* subjects) {
  if (X509_verify_cert(verification) != 1) {
    return 0;
  }
  const X509& peer = *X509_STORE_CTX_get0_cert(verification);
  if (std::ranges::any_of(*static_cast<const std::vector<std::string>*>(subjects),
                          [&](const std::string& allowed) { return has_subject(peer, allowed); })) {
    return 1;
  }
  X509_STORE_CTX_set_error(verification, X509_V_ERR_APPLICATION_VERIFICATION);
  return 0;
}

void verify_peers(SSL_CTX* context, const TlsSettings& settings) {
  const bool verifies = settings.verify && (settings.role == TlsRole::kClient || !settings.ca.empty());
  SSL_CTX_set_verify(context, verifies ? SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT : SSL_VERIFY_NONE, nullptr);
  if (!settings.ca.empty()) {
    trust(context, settings);
  }
  if (!settings.subjects.empty()) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the callback only reads them.
    auto* subjects = const_cast<std::vector<std::string>*>(&settings.subjects);
    SSL_CTX_set_cert_verify_callback(context, verify_with_subjects, subjects);
  }
}

void check_combination(const TlsSettings& settings) {
  const bool server = settings.role == TlsRole::kServer;
  if (settings.certificate.empty() && (server || !settings.key.empty())) {
    throw Fault(server ? "a listener needs a certificate for TLS" : "a key needs its certificate",
                "give `certificate` and `key`");
  }
  if (server && !settings.server_name.empty()) {
    throw Fault("`server_name` is for the side that connects", "a listener names its clients in `subjects`");
  }
  if (!settings.subjects.empty() && (!settings.verify || (server && settings.ca.empty()))) {
    throw Fault("anyone can claim a subject in a certificate that is not verified",
                settings.verify ? "give the `ca` that issues the clients' certificates" : "remove `verify: false`");
  }
  // To OpenSSL a name that starts with a dot stands for all below it.
  if (std::ranges::any_of(settings.subjects, [](const std::string& name) { return name.empty() || name[0] == '.'; })) {
    throw Fault("each of `subjects` is a whole name", "such as lab.example.org, or \"CN=lab,O=North\"");
  }
}

}  // namespace

OptionSpec TlsSettings::spec() {
  using enum OptionType;
  return {
      .name = "tls",
      .type = kObject,
      .help = "Use [TLS](../tls.md). To connect to a server with a public certificate, `true` is enough.",
      .members = {
          {"ca", kText,
           "PEM file of the CAs to trust, in place of the system's. A listener with one demands client certificates."},
          {"certificate", kText, "PEM file of this side's certificate, and then its intermediate CAs."},
          {"key", kText, "PEM file of the private key. By default, the certificate's file."},
          {.name = "key_password", .type = kText, .help = "For an encrypted key.", .secret = true},
          {"server_name", kText, "The name that the server is asked for and must prove. By default, its host."},
          {"verify", kBoolean, "If false, any peer is believed, and so is whoever stands in between.", "true"},
          {"subjects", kTexts,
           "The only peers allowed: by common name, DNS name, or whole subject (`CN=lab,O=North`)."},
          {.name = "min_version",
           .type = kChoice,
           .help = "The oldest version of TLS to accept.",
           .fallback = "1.2",
           .choices = {"1.2", "1.3"}},
      }};
}

std::optional<TlsSettings> TlsSettings::from(const Options& options, TlsRole role) {
  if (!options.has("tls")) {
    return std::nullopt;
  }
  const auto& block = options.get<Options>("tls");
  const auto file = [&](const std::string& name) {
    const auto path = block.find<std::string>(name);
    return path ? std::filesystem::absolute(std::filesystem::path(block.root) / *path).string() : "";
  };
  TlsSettings settings{role,
                       file("ca"),
                       file("certificate"),
                       file(block.has("key") ? "key" : "certificate"),
                       block.find<std::string>("key_password").value_or(""),
                       block.find<std::string>("server_name").value_or(""),
                       block.get<bool>("verify"),
                       block.find<std::vector<std::string>>("subjects").value_or(std::vector<std::string>()),
                       block.get<std::string>("min_version")};
  if (block.has("subjects") && settings.subjects.empty()) {
    throw OptionFault("tls", "an empty list of `subjects` allows nobody");
  }
  // A channel that is switched off may be waiting for its certificates.
  if (options.find<bool>("enabled").value_or(true)) {
    settings.check();
  }
  return settings;
}

void TlsSettings::check() const {
  try {
    check_combination(*this);
    if (!ca.empty() || !certificate.empty()) {
      configure_tls(Owned<SSL_CTX>(SSL_CTX_new(TLS_method())).get(), *this);
    }
  } catch (const Fault& fault) {
    throw OptionFault("tls", fault.cause(), fault.detail());
  }
}

void configure_tls(SSL_CTX* context, const TlsSettings& settings) {
  must(context != nullptr, "TLS");
  const int oldest = settings.min_version == "1.3" ? TLS1_3_VERSION : TLS1_2_VERSION;
  must(SSL_CTX_set_min_proto_version(context, oldest) == 1, "TLS " + settings.min_version);
  must(SSL_CTX_set_cipher_list(context, kCiphers12) == 1, "the ciphers of TLS 1.2");
  must(SSL_CTX_set_ciphersuites(context, kCiphers13) == 1, "the ciphers of TLS 1.3");
  if (!settings.certificate.empty()) {
    present_certificate(context, settings);
  }
  verify_peers(context, settings);
}

std::string describe_verification(std::int64_t code) {
  switch (code) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return "its certificate, or that of its CA, has expired";
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return "its certificate is not valid yet, or a clock is wrong";
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
      return "its certificate comes from an unknown CA; `tls.ca` names those to trust";
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
      return "its certificate is self-signed; to trust it, put it in `tls.ca`";
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return "its certificate is for another name; `tls.server_name` says which to expect";
    case X509_V_ERR_APPLICATION_VERIFICATION:
      return "the subject of its certificate is not among `tls.subjects`";
    case X509_V_ERR_INVALID_PURPOSE:
      return "its certificate's key usage does not allow this side of TLS";
    default:
      return fmt::format("its certificate is not valid: {}", X509_verify_cert_error_string(code));
  }
}

TlsWatch::TlsWatch(const TlsSettings& settings, Log log, Clock clock)
    : ca_(settings.ca),
      certificate_(settings.certificate),
      key_(settings.key),
      log_(std::move(log)),
      clock_(std::move(clock)),
      stamp_(stamp()) {}

bool TlsWatch::changed() {
  const std::string before = std::exchange(stamp_, stamp());
  if (const Time now = clock_(); before != stamp_ || now >= warn_at_) {
    warn_at_ = now + std::chrono::days(1);
    warn_of_expiry();
  }
  return before != stamp_;
}

std::string TlsWatch::stamp() const {
  std::string stamp;
  for (const std::string* path : {&ca_, &certificate_, &key_}) {
    if (struct stat status{}; !path->empty() && ::stat(path->c_str(), &status) == 0) {
      stamp += fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    }
    stamp += '\n';
  }
  return stamp;
}

void TlsWatch::warn_of_expiry() const {
  for (const std::string* path : {&certificate_, &ca_}) {
    try {
      for (const Owned<X509>& each : path->empty() ? std::vector<Owned<X509>>() : read_certificates(*path)) {
        if (const std::string expiry = describe_expiry(*each, clock_(), kNotice); !expiry.empty()) {
          log_.warn(fmt::format("the certificate of {} in {} {}", subject_of(*each), *path, expiry));
        }
      }
    } catch (const Fault&) {
      continue;  // Whoever uses the file reports that.
    }
  }
}

}  // namespace levity::net
