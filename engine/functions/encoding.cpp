#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>

#include "engine/fault.hpp"
#include "engine/functions/function.hpp"
#include "engine/support/base64.hpp"
#include "engine/support/charset.hpp"
#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"

namespace levity {
namespace {

unsigned char* raw(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

Value from_base64(const Arguments& a, const Context& /*context*/) {
  std::string text = a[0].text();
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; });
  const std::size_t digits = text.find_last_not_of('=') + 1;
  const bool well_padded = text.find('=') >= digits && digits % 4 != 1;
  text.resize((digits + 3) / 4 * 4, '=');
  std::string bytes(text.size() / 4 * 3, '\0');
  if (!well_padded || EVP_DecodeBlock(raw(bytes), raw(text), static_cast<int>(text.size())) != std::ssize(bytes)) {
    throw Fault("not base64", quote(text));
  }
  bytes.resize(digits * 3 / 4);
  return Value::Binary{std::move(bytes)};
}

Value unhex(const Arguments& a, const Context& /*context*/) {
  auto bytes = from_hex(a[0].text());
  if (!bytes) {
    throw Fault("not hexadecimal", quote(a[0].text()));
  }
  return Value::Binary{std::move(*bytes)};
}

Value decode(const Charset& charset, const Arguments& a, const Context& /*context*/) {
  auto text = charset.decode(a[0].bytes());
  if (!text) {
    throw Fault(fmt::format("the bytes are not {}", charset.name()));
  }
  return std::move(*text);
}

Function hash_function(const std::string& name, const char* algorithm) {
  return {name + "(value)", fmt::format("The {} hash, in hexadecimal.", algorithm), Function::Takes::kPresent,
          [algorithm](const Arguments& a, const Context&) -> Value { return to_hex(digest(algorithm, a[0].bytes())); }};
}

/// 32 bytes that no other draw gives, and that this one gives again whenever the run is repeated.
std::string draw(const Context& context) {
  Run& run = context.run;
  return digest("SHA256", fmt::format("{} {} {} {}", run.seed, run.origin.id,
                                      run.origin.time.time_since_epoch().count(), ++run.ids_drawn));
}

Value uuid(const Arguments& /*arguments*/, const Context& context) {
  std::string bits = draw(context);
  bits[6] = static_cast<char>((bits[6] & 0x0F) | 0x40);
  bits[8] = static_cast<char>((bits[8] & 0x3F) | 0x80);
  const std::string hex = to_hex(bits);
  return fmt::format("{}-{}-{}-{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 4), hex.substr(16, 4),
                     hex.substr(20, 12));
}

Value control_id(const Arguments& /*arguments*/, const Context& context) {
  constexpr std::string_view kDigits = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
  std::string id = draw(context).substr(0, 20);
  for (char& c : id) {
    c = kDigits[static_cast<unsigned char>(c) % kDigits.size()];
  }
  return id;
}

}  // namespace

FunctionGroup encoding_functions() {
  using enum Function::Takes;
  using A = const Arguments&;
  using C = const Context&;
  return {"Encodings, hashes and ids",
          {
              {"content()", "The whole message as it stands now, as bytes.", kValues,
               [](A, C c) -> Value { return Value::Binary{*c.message.document->bytes()}; }},
              {"base64(value)", "Text or bytes in base64.", kPresent,
               [](A a, C) -> Value { return to_base64(a[0].bytes()); }},
              {"from_base64(text)", "The bytes. They serve as text if they are UTF-8.", kPresent, from_base64},
              {"hex(value)", "Text or bytes in hexadecimal.", kPresent,
               [](A a, C) -> Value { return to_hex(a[0].bytes()); }},
              {"from_hex(text)", "The bytes.", kPresent, unhex},
              {.signature = "decode(bytes, charset)",
               .help = "Bytes in that character set, as text.",
               .takes = kPresent,
               .prepare = with_compiled(1, Charset::named, decode)},
              hash_function("md5", "MD5"),
              hash_function("sha1", "SHA-1"),
              hash_function("sha256", "SHA-256"),
              hash_function("sha512", "SHA-512"),
              {"hmac_sha256(value, key)", "A keyed hash, in hexadecimal. Use it with `secret()` for pseudonyms.",
               kPresent, [](A a, C) -> Value { return to_hex(hmac("SHA256", a[1].bytes(), a[0].bytes())); }},
              {"uuid()", "A new UUID at each call, and the same ones on every retry.", kValues, uuid},
              {"control_id()", "Likewise, a unique id of 20 capitals and digits, for MSH-10.", kValues, control_id},
          }};
}

}  // namespace levity
