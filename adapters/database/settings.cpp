#include "adapters/database/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <set>
#include <utility>

#include "adapters/adapters.hpp"
#include "engine/support/text.hpp"

namespace levity::database {
namespace {

constexpr const char* kResources = "databases";
constexpr std::size_t kUsualConnections = 8;
constexpr std::size_t kMostConnections = 256;
constexpr std::chrono::seconds kUsualTimeout{30};

/// They have no defaults of the loader's, so that one which stands beside `name` can be refused.
std::vector<OptionSpec> connection_specs(bool required) {
  using enum OptionType;
  return {
      {.name = "url",
       .type = kText,
       .help = "`sqlite:PATH`, `postgresql://USER@HOST:PORT/DATABASE`, `mysql://...` or `odbc:CONNECTION-STRING`.",
       .required = required,
       .secret = true},
      {.name = "password", .type = kText, .help = "In place of one in the URL. It needs no escapes.", .secret = true},
      {"connections", kCount, "The most that are open at once, up to 256. By default 8. SQLite has one."},
      {"timeout", kDuration, "How long a call may take. By default 30s."},
      net::TlsSettings::spec()};
}

/// libpq's own words for TLS can leave a server unchecked.
void check_url_tls(const Location& location) {
  const std::string mode = location.value("sslmode");
  const bool any = std::ranges::any_of(location.parameters, [](const auto& pair) {
    return pair.first.starts_with("ssl") || pair.first == "requiressl";
  });
  if (any && location.tls) {
    throw OptionFault("tls", "the URL has settings for TLS too", "remove those");
  }
  if (any && mode != "disable" && mode != "verify-full") {
    throw OptionFault("url", "the URL's settings for TLS would not check who the server is",
                      "use `tls:` in their place, or sslmode=verify-full");
  }
}

void check_tls(const Location& location) {
  check_url_tls(location);
  if (!location.tls) {
    return;
  }
  if (location.dialect == Dialect::kSqlite) {
    throw OptionFault("tls", "SQLite is a file, and has no TLS");
  }
  if (location.dialect == Dialect::kOdbc) {
    throw OptionFault("tls", "TLS through ODBC is the driver's own", "ask for it in the connection string");
  }
  if (!location.tls->server_name.empty() || !location.tls->subjects.empty()) {
    throw OptionFault("tls", "a database's client takes neither `server_name` nor `subjects`",
                      "it checks the certificate against the URL's host");
  }
  const std::string host = location.value("host");
  if (host.empty() || host.starts_with('/') || !location.value("socket").empty()) {
    throw OptionFault("tls", "TLS needs a host, and the URL leads to a local socket");
  }
}

void set_password(Location& location, const std::string& password) {
  if (location.dialect == Dialect::kSqlite) {
    throw OptionFault("password", "SQLite has no password");
  }
  if (location.dialect == Dialect::kOdbc) {
    location.target += fmt::format("{}PWD={{{}}}", location.target.ends_with(';') ? "" : ";",
                                   boost::replace_all_copy(password, "}", "}}"));
  } else {
    location.parameters.emplace_back("password", password);
  }
}

Location location_from(const Options& options) {
  Location location;
  try {
    location = Location::parse(options.get<std::string>("url"), options.root);
  } catch (const Fault& fault) {
    throw OptionFault("url", fault.cause(), fault.detail());
  }
  if (const auto password = options.find<std::string>("password")) {
    set_password(location, *password);
  }
  location.tls = net::TlsSettings::from(options, net::TlsRole::kClient);
  check_tls(location);
  return location;
}

PoolPtr make_pool(const Options& options) {
  Pool::Settings settings{location_from(options)};
  // SQLite has one writer, and before 3.51.3 two that write and checkpoint at once can corrupt a WAL.
  const bool single = settings.location.dialect == Dialect::kSqlite;
  settings.connections = options.find<std::size_t>("connections").value_or(single ? 1 : kUsualConnections);
  settings.timeout = options.find<Duration>("timeout").value_or(kUsualTimeout);
  if (settings.connections < 1 || settings.connections > (single ? 1 : kMostConnections)) {
    throw OptionFault("connections", single ? "SQLite has one connection" : "there can be 1 to 256 connections");
  }
  if (settings.timeout <= Duration()) {
    throw OptionFault("timeout", "the timeout must be more than nothing");
  }
  return std::make_shared<Pool>(std::move(settings));
}

}  // namespace

std::vector<OptionSpec> pool_specs() {
  const OptionSpec name{
      .name = "name",
      .type = OptionType::kResource,
      .help = "One of the `databases` in levity.yaml. It stands for `url` and the four options after.",
      .choices = {kResources}};
  return concatenate({{name}, connection_specs(false)});
}

PoolPtr pool_from(const Options& options) {
  if (options.one_of({"name", "url"}) == "url") {
    return make_pool(options);
  }
  for (const OptionSpec& spec : connection_specs(false)) {
    if (options.has(spec.name)) {
      throw OptionFault(spec.name, fmt::format("`{}` of a named database belongs in levity.yaml", spec.name));
    }
  }
  return options.get<PoolPtr>("name");
}

std::vector<StatementPtr> statements_from(const Options& options, const std::string& option, Dialect dialect) {
  std::vector<StatementPtr> statements;
  try {
    for (const std::string& text :
         options.find<std::vector<std::string>>(option).value_or(std::vector<std::string>())) {
      std::ranges::move(compile(text, dialect), std::back_inserter(statements));
    }
  } catch (const Fault& fault) {
    throw OptionFault(option, fault.cause(), fault.detail());
  }
  if (options.has(option) && statements.empty()) {
    throw OptionFault(option, "there is no statement");
  }
  return statements;
}

void check_names(const std::vector<StatementPtr>& statements, const std::string& option,
                 const std::vector<std::string>& given, const std::string& giver) {
  std::set<std::string> used;
  for (const StatementPtr& statement : statements) {
    used.insert(statement->names.begin(), statement->names.end());
  }
  for (const std::string& name : used) {
    if (std::ranges::count(given, name) == 0) {
      throw OptionFault(option, fmt::format("`:{}` has no value under `{}`", name, giver),
                        given.empty() ? "" : suggest(name, given));
    }
  }
  for (const std::string& name : given) {
    if (!used.contains(name)) {
      throw OptionFault(giver, fmt::format("no statement uses `:{}`", name), "in SQL it is written without quotes");
    }
  }
}

std::vector<Call> calls_with(const std::vector<StatementPtr>& statements,
                             FunctionRef<const Field&(const std::string& name)> value_of) {
  std::vector<Call> calls;
  for (const StatementPtr& statement : statements) {
    Call& call = calls.emplace_back(statement);
    for (const std::string& name : statement->names) {
      call.values.push_back(value_of(name));
    }
  }
  return calls;
}

}  // namespace levity::database

namespace levity::adapters {

ResourceComponent databases() {
  return {
      {database::kResources,
       "Databases by name. The channels that use one share its connections. See [Databases](../databases.md).",
       "# levity.yaml\ndatabases:\n  warehouse:\n    url: postgresql://levity@db.example.org/warehouse\n    tls: true",
       database::connection_specs(true), "url"},
      [](const std::string& /*name*/, const Options& options) -> std::any { return database::make_pool(options); }};
}

}  // namespace levity::adapters
