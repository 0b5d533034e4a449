#include "adapters/net/certificate.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <system_error>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity::net {
namespace {

Owned<BIO> open_file(const std::string& path) {
  ERR_clear_error();
  Owned<BIO> file(BIO_new_file(path.c_str(), "r"));
  if (!file) {
    throw Fault(fmt::format("cannot read {}: {}", path, take_openssl_error()));
  }
  return file;
}

/// Without this, OpenSSL would ask on the terminal.
struct Password {
  std::string_view text;
  bool asked = false;

  static int give(char* buffer, int size, int /*writing*/, void* self) {
    auto& password = *static_cast<Password*>(self);
    password.asked = true;
    return static_cast<int>(password.text.copy(buffer, size));
  }
};

/// The sorted `type=value` parts of a subject, without escapes and without spaces around types and values.
std::vector<std::string> parts_of(std::string_view subject) {
  std::vector<std::string> parts(1);
  for (std::size_t i = 0; i < subject.size(); ++i) {
    if (subject[i] == '\\' && i + 1 < subject.size()) {
      parts.back() += subject[++i];
    } else if (subject[i] == ',') {
      parts.emplace_back();
    } else {
      parts.back() += subject[i];
    }
  }
  for (std::string& part : parts) {
    const std::string_view text = part;
    const std::size_t equals = std::min(text.find('='), text.size());
    part = fmt::format("{}={}", ascii_upper(trim(text.substr(0, equals))),
                       trim(text.substr(std::min(equals + 1, text.size()))));
  }
  std::ranges::sort(parts);
  return parts;
}

}  // namespace

void FreeOpenSsl::operator()(BIO* bio) const { BIO_free(bio); }
void FreeOpenSsl::operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
void FreeOpenSsl::operator()(SSL* session) const { SSL_free(session); }
void FreeOpenSsl::operator()(SSL_CTX* context) const { SSL_CTX_free(context); }
void FreeOpenSsl::operator()(X509* certificate) const { X509_free(certificate); }
void FreeOpenSsl::operator()(X509_STORE* store) const { X509_STORE_free(store); }

std::string take_openssl_error() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) {
    return std::generic_category().message(ERR_GET_REASON(code));
  }
  const char* reason = ERR_reason_error_string(code);
  return reason == nullptr ? "OpenSSL gives no reason" : reason;
}

std::vector<Owned<X509>> read_certificates(const std::string& path) {
  const Owned<BIO> file = open_file(path);
  std::vector<Owned<X509>> all;
  Password none;
  while (X509* next = PEM_read_bio_X509(file.get(), nullptr, Password::give, &none)) {
    all.emplace_back(next);
  }
  const bool at_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (!at_end) {
    throw Fault(fmt::format("certificate {} in {} is damaged", all.size() + 1, path));
  }
  if (all.empty()) {
    throw Fault(path + " holds no certificate in PEM", "`openssl x509` converts DER, and `openssl pkcs12` .pfx files");
  }
  return all;
}

Owned<EVP_PKEY> read_key(const std::string& path, const std::string& password) {
  Password given{password};
  Owned<EVP_PKEY> key(PEM_read_bio_PrivateKey(open_file(path).get(), nullptr, Password::give, &given));
  ERR_clear_error();
  if (key) {
    return key;
  }
  if (!given.asked) {
    throw Fault(path + " holds no private key in PEM", "name the key's file with `key`");
  }
  throw Fault(password.empty() ? fmt::format("the key in {} needs a key_password", path)
                               : fmt::format("key_password does not open the key in {}", path));
}

std::string subject_of(const X509& certificate) {
  const Owned<BIO> text(BIO_new(BIO_s_mem()));
  X509_NAME_print_ex(text.get(), X509_get_subject_name(&certificate), 0, XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB);
  std::string subject(BIO_ctrl_pending(text.get()), '\0');
  BIO_read(text.get(), subject.data(), static_cast<int>(subject.size()));
  return subject;
}

bool has_subject(const X509& certificate, const std::string& allowed) {
  if (allowed.find('=') != std::string::npos) {
    return parts_of(allowed) == parts_of(subject_of(certificate));
  }
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it only reads, whatever its declaration says.
  return X509_check_host(const_cast<X509*>(&certificate), allowed.data(), allowed.size(),
                         X509_CHECK_FLAG_ALWAYS_CHECK_SUBJECT | X509_CHECK_FLAG_NO_WILDCARDS, nullptr) == 1;
}

std::string describe_expiry(const X509& certificate, Time now, Duration notice) {
  constexpr int kFirstYear = 1900;
  std::tm end{};
  if (ASN1_TIME_to_tm(X509_get0_notAfter(&certificate), &end) != 1) {
    return "";
  }
  const Time time = std::chrono::sys_seconds(std::chrono::seconds(::timegm(&end)));
  if (time - now >= notice) {
    return "";
  }
  return fmt::format("{} on {}-{:02}-{:02}", time < now ? "expired" : "expires", end.tm_year + kFirstYear,
                     end.tm_mon + 1, end.tm_mday);
}

}  // namespace levity::net
