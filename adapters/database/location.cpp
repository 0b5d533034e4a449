#include "adapters/database/location.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "engine/fault.hpp"
#include "engine/support/text.hpp"

namespace levity::database {
namespace {

constexpr auto kNowhere = std::string_view::npos;

[[noreturn]] void refuse(const std::string& cause) {
  throw Fault(cause,
              "write it as SCHEME://USER@HOST:PORT/DATABASE, and give a password that has punctuation as `password:`");
}

std::string unescaped(std::string_view text) {
  std::string plain;
  for (std::size_t mark = text.find('%'); mark != kNowhere; mark = text.find('%')) {
    const std::string byte = from_hex(text.substr(mark + 1, 2)).value_or("");
    if (byte.size() != 1 || byte.front() == '\0') {
      refuse("a `%` in the URL must start an escape, such as %25");
    }
    plain.append(text.substr(0, mark)).append(byte);
    text.remove_prefix(mark + 3);
  }
  return plain.append(text);
}

/// Takes what follows the mark at `position` off the end of `text`, and the mark too.
std::string_view cut(std::string_view& text, std::size_t position) {
  const std::string_view rest = position == kNowhere ? std::string_view() : text.substr(position + 1);
  text = text.substr(0, position);
  return rest;
}

void add(TextPairs& parameters, const char* name, std::string_view value) {
  if (!value.empty()) {
    parameters.emplace_back(name, unescaped(value));
  }
}

/// PostgreSQL takes a list, as in `one:5432,two:5433`.
void add_hosts(TextPairs& parameters, std::string_view list) {
  std::vector<std::string_view> hosts;
  std::vector<std::string_view> ports;
  for_each_piece(list, ',', [&](std::string_view host) {
    const std::string_view port = cut(host, host.ends_with(']') ? kNowhere : host.rfind(':'));
    const std::int64_t number = parse_integer(port).value_or(0);
    if (!port.empty() && (number < 1 || number > std::numeric_limits<std::uint16_t>::max())) {
      refuse("the URL's port is not a number from 1 to 65535");
    }
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    hosts.push_back(bracketed ? host.substr(1, host.size() - 2) : host);
    ports.push_back(port);
  });
  add(parameters, "host", fmt::format("{}", fmt::join(hosts, ",")));
  add(parameters, "port", fmt::format("{}", fmt::join(ports, ",")));
}

/// libpq's URLs are not those of RFC 3986, which have one host.
TextPairs parameters_of(std::string_view text) {
  const std::string_view query = cut(text, text.find('?'));
  const std::string_view name = cut(text, text.find('/'));
  if (name.find('@') != kNowhere) {
    refuse("the URL has an `@` after its host");
  }
  const std::size_t at = text.rfind('@');
  std::string_view user = text.substr(0, at == kNowhere ? 0 : at);
  const std::string_view password = cut(user, user.find(':'));
  TextPairs parameters;
  add_hosts(parameters, text.substr(at + 1));
  add(parameters, "user", user);
  add(parameters, "password", password);
  add(parameters, "dbname", name);
  for_each_piece(query, '&', [&](std::string_view pair) {
    if (!query.empty() && pair.find('=') == kNowhere) {
      refuse("a parameter of the URL has no `=`");
    }
    const std::string_view value = cut(pair, pair.find('='));
    add(parameters, unescaped(pair).c_str(), value);
  });
  return parameters;
}

Location mariadb_at(std::string_view rest) {
  Location location{Dialect::kMariadb, "", parameters_of(rest)};
  const std::vector<std::string> known{"host", "port", "user", "password", "dbname", "socket"};
  for (const auto& [name, value] : location.parameters) {
    if (std::ranges::count(known, name) == 0) {
      throw Fault("the URL has a parameter that is not known",
                  "it takes `socket`, `user` and `password`; for TLS, use `tls:`");
    }
  }
  if (location.value("host").find(',') != kNowhere) {
    refuse("the URL names more than one host");
  }
  return location;
}

Location sqlite_at(std::string_view path, const std::filesystem::path& root) {
  if (path.starts_with("//")) {
    path.remove_prefix(2);
  }
  if (path.empty() || path == ":memory:") {
    throw Fault("SQLite needs a file", "such as sqlite:/var/lib/lab/results.db");
  }
  const std::string file = std::filesystem::absolute(root / path).lexically_normal();
  if (file.find_first_of("\"?") != kNowhere) {
    throw Fault("the path of an SQLite file cannot hold `\"` or `?`");
  }
  return {Dialect::kSqlite, file};
}

}  // namespace

Location Location::parse(std::string_view url, const std::filesystem::path& root) {
  const std::string_view rest = cut(url, url.find(':'));
  const std::string scheme = ascii_lower(url);
  if (scheme == "sqlite") {
    return sqlite_at(rest, root);
  }
  if (scheme == "odbc" && !rest.empty()) {
    return {Dialect::kOdbc, (rest.find('=') == kNowhere ? "DSN=" : "") + std::string(rest)};
  }
  if ((scheme == "postgresql" || scheme == "postgres") && rest.starts_with("//")) {
    return {Dialect::kPostgresql, "", parameters_of(rest.substr(2))};
  }
  if ((scheme == "mysql" || scheme == "mariadb") && rest.starts_with("//")) {
    return mariadb_at(rest.substr(2));
  }
  throw Fault("this is not the URL of a database", "write sqlite:PATH, postgresql://..., mysql://... or odbc:...");
}

std::string Location::value(std::string_view name) const {
  const auto last =
      std::find_if(parameters.rbegin(), parameters.rend(), [&](const auto& pair) { return pair.first == name; });
  return last == parameters.rend() ? "" : last->second;
}

}  // namespace levity::database
