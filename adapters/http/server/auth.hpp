#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "adapters/http/server/request.hpp"
#include "engine/options.hpp"

namespace levity::http::server {

/// Who may send to a channel. By default, anyone.
class Accounts {
 public:
  static OptionSpec spec();
  /// Throws OptionFault.
  static Accounts from(const Options& options);

  /// The name of the request's user, which may be empty. Throws Refusal.
  std::string identify(const Head& head) const;

 private:
  struct Account {
    std::string scheme;
    std::string user;
    /// Of what follows the scheme. Digests are all as long, so the time to compare them tells nothing.
    std::string digest;
  };

  static Account account_from(const Options& options);
  [[noreturn]] void challenge(const std::string& cause) const;

  std::vector<Account> accounts_;
};

/// Whether a header, named in small letters, or a parameter of a query is one that holds credentials.
bool is_secret_header(std::string_view name);
bool is_secret_parameter(std::string_view name);

}  // namespace levity::http::server
