#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>
#include <vector>

#include "engine/support/clock.hpp"

namespace levity::net {

struct FreeOpenSsl {
  void operator()(BIO* bio) const;
  void operator()(EVP_PKEY* key) const;
  void operator()(SSL* session) const;
  void operator()(SSL_CTX* context) const;
  void operator()(X509* certificate) const;
  void operator()(X509_STORE* store) const;
};

template <typename Type>
using Owned = std::unique_ptr<Type, FreeOpenSsl>;

/// OpenSSL's words for the first of this thread's errors, which are then forgotten.
std::string take_openssl_error();

/// At least one, in the file's order. These two throw Fault.
std::vector<Owned<X509>> read_certificates(const std::string& path);
Owned<EVP_PKEY> read_key(const std::string& path, const std::string& password);

/// As RFC 4514 writes it: "CN=lab,O=North".
std::string subject_of(const X509& certificate);

/// With `=` in it, `allowed` is the whole subject, with its parts in any order. Otherwise it is the common name or one
/// of the alternative DNS names.
bool has_subject(const X509& certificate, const std::string& allowed);

/// "expires on 2027-01-31" or "expired on 2027-01-31", if that is less than `notice` from `now`. Otherwise empty.
std::string describe_expiry(const X509& certificate, Time now, Duration notice);

}  // namespace levity::net
