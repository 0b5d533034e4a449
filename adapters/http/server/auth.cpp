#include "adapters/http/server/auth.hpp"

#include <openssl/crypto.h>

#include <algorithm>
#include <array>

#include "engine/support/base64.hpp"
#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"

namespace levity::http::server {
namespace {

using namespace std::string_view_literals;

constexpr const char* kBasic = "basic";
constexpr const char* kBearer = "bearer";

std::string fingerprint(std::string_view credentials) { return digest("SHA256", credentials); }

}  // namespace

OptionSpec Accounts::spec() {
  using enum OptionType;
  return {.name = "auth",
          .type = kObjects,
          .help = "Who may send: one account, or a list. By default, anyone.",
          .members = {{"user", kText, "The account's name, which steps read as `meta.user`."},
                      {.name = "password", .type = kText, .help = "For Basic, with `user`.", .secret = true},
                      {.name = "token", .type = kText, .help = "For Bearer.", .secret = true}}};
}

Accounts::Account Accounts::account_from(const Options& options) {
  const bool basic = options.has("password");
  const std::string user = options.find<std::string>("user").value_or("");
  if (basic == options.has("token") || (basic && user.empty())) {
    throw OptionFault("auth", "an account has either `user` and `password`, or `token`");
  }
  const auto& secret = options.get<std::string>(basic ? "password" : "token");
  if (secret.empty()) {
    throw OptionFault("auth", "a password or a token cannot be empty");
  }
  if (basic && user.find(':') != std::string::npos) {
    throw OptionFault("auth", "Basic cannot carry a user's name that has `:` in it");
  }
  if (!basic && !std::ranges::all_of(secret, [](char c) { return c > ' ' && c <= '~'; })) {
    throw OptionFault("auth", "a token is printable ASCII with no spaces");
  }
  return {basic ? kBasic : kBearer, user, fingerprint(basic ? to_base64(user + ':' + secret) : secret)};
}

Accounts Accounts::from(const Options& options) {
  Accounts all;
  if (!options.has("auth")) {
    return all;
  }
  for (const Options& each : options.get<std::vector<Options>>("auth")) {
    const Account account = account_from(each);
    if (std::ranges::count(all.accounts_, account.digest, &Account::digest) > 0) {
      throw OptionFault("auth", "two accounts have the same credentials");
    }
    all.accounts_.push_back(account);
  }
  if (all.accounts_.empty()) {
    throw OptionFault("auth", "there is no account", "to let anyone send, leave out `auth`");
  }
  return all;
}

std::string Accounts::identify(const Head& head) const {
  if (accounts_.empty()) {
    return {};
  }
  const std::string_view given = head.header("authorization").value_or("");
  const std::size_t space = given.find(' ');
  if (space == std::string_view::npos) {
    challenge("the request has no credentials");
  }
  const std::string scheme = ascii_lower(given.substr(0, space));
  const std::string offered = fingerprint(trim(given.substr(space)));
  const Account* found = nullptr;
  for (const Account& account : accounts_) {
    if (CRYPTO_memcmp(offered.data(), account.digest.data(), offered.size()) == 0 && scheme == account.scheme) {
      found = &account;
    }
  }
  if (found == nullptr) {
    challenge("the credentials are wrong");
  }
  return found->user;
}

void Accounts::challenge(const std::string& cause) const {
  TextPairs headers;
  if (std::ranges::count(accounts_, kBasic, &Account::scheme) > 0) {
    headers.emplace_back("WWW-Authenticate", R"(Basic realm="levity", charset="UTF-8")");
  }
  if (std::ranges::count(accounts_, kBearer, &Account::scheme) > 0) {
    headers.emplace_back("WWW-Authenticate", R"(Bearer realm="levity")");
  }
  throw Refusal(kUnauthorized, cause, {}, std::move(headers));
}

bool is_secret_header(std::string_view name) {
  constexpr std::array kParts{"authorization"sv, "authentication"sv, "cookie"sv,     "token"sv,
                              "secret"sv,        "password"sv,       "credential"sv, "jwt"sv};
  const bool names_key = name.ends_with("key") && !name.ends_with("idempotency-key");
  return names_key || name.ends_with("auth") ||
         std::ranges::any_of(kParts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

bool is_secret_parameter(std::string_view name) {
  constexpr std::array kNames{"accesstoken"sv, "apikey"sv,       "authtoken"sv, "clientsecret"sv, "idtoken"sv,
                              "password"sv,    "refreshtoken"sv, "secret"sv,    "token"sv};
  std::string letters = ascii_lower(name);
  std::erase_if(letters, [](char c) { return c == '-' || c == '_'; });
  return std::ranges::count(kNames, letters) > 0;
}

}  // namespace levity::http::server
