#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace levity {

/// A quick checksum (XXH3). Its values are stored, so the algorithm is part of the store's format.
std::uint64_t checksum(std::string_view bytes, std::uint64_t seed = 0);

/// The raw digest by an OpenSSL algorithm such as "SHA256".
std::string digest(const char* algorithm, std::string_view bytes);
std::string hmac(const char* algorithm, std::string_view key, std::string_view bytes);

std::uint64_t random_number();

}  // namespace levity
