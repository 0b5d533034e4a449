#include "adapters/database/postgresql/module/login.hpp"

#include <fmt/format.h>
#include <openssl/x509.h>

#include <cstdlib>

#include "engine/support/text.hpp"

namespace levity::database::postgresql {
namespace {

/// Of several hosts, one that is silent must leave time for the next.
constexpr int kHostsPerTimeout = 3;

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    out += is_word(c) ? std::string(1, c) : '%' + to_hex({&c, 1});
  }
  return out;
}

/// Before version 16, libpq does not know the system's CAs.
std::string system_authorities() {
  const char* chosen = secure_getenv(X509_get_default_cert_file_env());
  return chosen == nullptr ? X509_get_default_cert_file() : chosen;
}

TextPairs tls_parameters(const net::TlsSettings& tls) {
  TextPairs parameters{{"sslmode", tls.verify ? "verify-full" : "require"},
                       {"gssencmode", "disable"},
                       {"ssl_min_protocol_version", "TLSv" + tls.min_version},
                       {"sslcert", tls.certificate},
                       {"sslkey", tls.key},
                       {"sslpassword", tls.key_password}};
  if (tls.verify) {
    parameters.emplace_back("sslrootcert", tls.ca.empty() ? system_authorities() : tls.ca);
  }
  return parameters;
}

}  // namespace

std::string connection_string(const Location& location, Duration timeout) {
  const auto for_each_host = std::chrono::ceil<std::chrono::seconds>(timeout / kHostsPerTimeout);
  // Of two with one name, the later holds.
  const TextPairs defaults{{"sslmode", "disable"},
                           {"fallback_application_name", "levity"},
                           {"connect_timeout", std::to_string(for_each_host.count())}};
  const TextPairs fixed{{"client_encoding", "UTF8"}};
  std::vector<std::string> parameters;
  for (const TextPairs& list :
       {defaults, location.parameters, fixed, location.tls ? tls_parameters(*location.tls) : TextPairs()}) {
    for (const auto& [name, value] : list) {
      parameters.push_back(escaped(name) + '=' + escaped(value));
    }
  }
  return fmt::format("postgresql://?{}", fmt::join(parameters, "&"));
}

SqlError login_error(std::string_view text) {
  const auto says = [&](std::string_view words) { return text.find(words) != std::string_view::npos; };
  if (says("invalid URI query parameter")) {
    return {Trouble::kLogin, "the URL has a parameter that libpq does not know"};
  }
  if (says("private key file")) {
    return {Trouble::kTls, "the key for TLS cannot be used; libpq wants it unreadable to other users",
            std::string(text)};
  }
  if (says("too many") || says("connection slots")) {
    return SqlError::reported(Trouble::kFull, "", text);
  }
  if (says("password") || says("authentication") || says("pg_hba") || (says("FATAL") && says("does not exist"))) {
    return SqlError::reported(Trouble::kLogin, "", text);
  }
  return SqlError::reported(says("SSL") || says("certificate") ? Trouble::kTls : Trouble::kConnection, "", text);
}

}  // namespace levity::database::postgresql
