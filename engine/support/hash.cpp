#include "engine/support/hash.hpp"

#include <openssl/evp.h>
#include <xxhash.h>

#include <array>
#include <random>

#include "engine/fault.hpp"

namespace levity {
namespace {

template <typename Compute>
std::string run_digest(Compute compute) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> result{};
  std::size_t length = 0;
  if (!compute(result.data(), &length)) {
    throw Fault("this system's OpenSSL does not offer the hash");
  }
  return {result.begin(), result.begin() + length};
}

}  // namespace

std::uint64_t checksum(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string digest(const char* algorithm, std::string_view bytes) {
  return run_digest([&](unsigned char* result, std::size_t* length) {
    return EVP_Q_digest(nullptr, algorithm, nullptr, bytes.data(), bytes.size(), result, length) == 1;
  });
}

std::string hmac(const char* algorithm, std::string_view key, std::string_view bytes) {
  return run_digest([&](unsigned char* result, std::size_t* length) {
    return EVP_Q_mac(nullptr, "HMAC", nullptr, algorithm, nullptr, key.data(), key.size(),
                     reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), result, EVP_MAX_MD_SIZE,
                     length) != nullptr;
  });
}

std::uint64_t random_number() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

}  // namespace levity
