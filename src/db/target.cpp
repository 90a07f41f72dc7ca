#include "pgconc/db/target.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "pgconc/base/error.hpp"
#include "pgconc/base/text.hpp"

namespace pgconc::db {
namespace {

using ConninfoOptions = std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)>;

bool is_secret(const PQconninfoOption& option) {
  // libpq does not star the keys that stand in for a password in SCRAM.
  return std::string_view(option.dispchar) == "*" || starts_with(option.keyword, "scram_");
}

/// Every option that this libpq has, with no values.
ConninfoOptions known_options() {
  return {PQconninfoParse("", nullptr), PQconninfoFree};
}

/// libpq ends a URI's password at the first '@' or '/', and would show the rest as the name of a
/// host or a database. Empty if that cannot have happened.
std::string ambiguity_of(std::string_view dsn) {
  if (!starts_with(dsn, "postgres://") && !starts_with(dsn, "postgresql://")) return {};
  dsn.remove_prefix(dsn.find("//") + 2);
  const std::size_t end = std::min(dsn.find_first_of("@/"), dsn.size());
  const std::string_view rest = dsn.substr(end, dsn.find('?', end) - end);
  const std::size_t at = rest.find('@', 1);
  if (at == std::string_view::npos) return {};
  if (at < rest.find('/')) {
    return "the URI holds more than one '@'; write one in a name or password as %40";
  }
  // A database's name may hold one, unless another '/' follows, or the "port" is no number.
  const std::string_view authority = dsn.substr(0, dsn.find('/'));
  const std::size_t colon = authority.rfind(':');
  if (colon == std::string_view::npos) return {};
  const std::string_view port = authority.substr(colon + 1);
  const bool has_sound_port =
      to_integer(port) || port.find_first_of("@]") != std::string_view::npos;
  if (has_sound_port && !contains(rest.substr(at), '/')) return {};
  return "the URI holds an '@' after a '/'; in a name or password write '/' as %2F and '@' as %40";
}

/// libpq quotes the part that it could not read, which may be a piece of the password.
ConninfoOptions parse(const std::string& dsn, std::string& problem) {
  problem = ambiguity_of(dsn);
  if (!problem.empty()) return {nullptr, PQconninfoFree};
  char* message = nullptr;
  ConninfoOptions options(PQconninfoParse(dsn.c_str(), &message), PQconninfoFree);
  problem = one_line(message == nullptr ? "" : message);
  PQfreemem(message);
  const std::size_t first = problem.find('"', starts_with(problem, "missing \"=\"") ? 11 : 0);
  const bool may_hold_secret = contains(dsn, '@') || has_text(to_lower(dsn), "pass");
  if (may_hold_secret && first != std::string::npos) {
    problem.replace(first, problem.rfind('"') - first + 1, "(not shown)");
  }
  return options;
}

std::string to_conninfo(const Target::Keywords& keywords) {
  Strings parts;
  for (const auto& [keyword, value] : keywords) {
    const bool plain = !value.empty() && value.find_first_of(" \t\n\r\f\v'\\") == std::string::npos;
    const std::string escaped = replace_all(replace_all(value, "\\", "\\\\"), "'", "\\'");
    parts.push_back(keyword + (plain ? "=" + value : "='" + escaped + "'"));
  }
  return join(parts, " ");
}

/// What libpq would use for the keywords that are not given.
ConninfoOptions defaults_beside(const Target::Keywords& given) {
  for (const auto& [keyword, service] : given) {
    if (keyword != "service") continue;
    // libpq reads a named service only on its way to connect. It gives up at this sslmode before
    // it looks for a host, and with a password it leaves the password file alone.
    const char* const keywords[] = {"service", "sslmode", "password", nullptr};
    const char* const values[] = {service.c_str(), "invalid", "unused", nullptr};
    const std::unique_ptr<PGconn, decltype(&PQfinish)> unopened(
        PQconnectStartParams(keywords, values, 0), PQfinish);
    return {PQconninfo(unopened.get()), PQconninfoFree};
  }
  return {PQconndefaults(), PQconninfoFree};
}

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0';
}

}  // namespace

void Target::add(const std::string& dsn) {
  if (!is_connection_string(dsn)) return set("dbname", dsn);
  std::string problem;
  const ConninfoOptions options = parse(dsn, problem);
  if (!options) throw UsageError("not a valid connection string: " + problem);
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) set(option->keyword, option->val);
  }
}

void Target::set(const std::string& keyword, const std::string& value) {
  for (auto& entry : given_) {
    if (entry.first != keyword) continue;
    entry.second = value;
    return;
  }
  given_.emplace_back(keyword, value);
}

void Target::add_option(const std::string& name, const std::string& value) {
  std::string options = effective("options") + " -c " + name + "=";
  for (const char c : value) {
    if (c == '\\' || std::isspace(static_cast<unsigned char>(c)) != 0) options += '\\';
    options += c;
  }
  set("options", options);
}

void Target::prefer(const pq::Server& server) {
  Strings hosts = split(effective("host"), ',');
  Strings addresses = split(effective("hostaddr"), ',');
  Strings ports = split(effective("port"), ',');
  // A list of one stands for every host.
  const auto item = [](const Strings& list, std::size_t i) {
    return list.at(std::min(i, list.size() - 1));
  };
  const auto is_it = [&](std::size_t i) {
    // With neither a host nor an address, libpq takes its default socket.
    const bool by_address = !item(addresses, i).empty();
    const bool by_host = item(hosts, i).empty() ? by_address || server.address.empty()
                                                : item(hosts, i) == server.host;
    return by_host && (!by_address || item(addresses, i) == server.address) &&
           (item(ports, i).empty() ? pq::default_port : item(ports, i)) == server.port;
  };
  const std::size_t count = std::max(hosts.size(), addresses.size());
  std::size_t found = 0;
  while (found < count && !is_it(found)) ++found;
  if (found == 0 || found == count) return;
  for (const auto& [keyword, list] :
       {std::pair("host", &hosts), {"hostaddr", &addresses}, {"port", &ports}}) {
    if (list->size() != count) continue;
    std::rotate(list->begin(), list->begin() + static_cast<std::ptrdiff_t>(found), list->end());
    set(keyword, join(*list, ","));
  }
}

void Target::stay_with(const pq::Server& server) {
  prefer(server);
  if (effective("load_balance_hosts") == "random") set("load_balance_hosts", "disable");
}

Target::Keywords Target::keywords() const {
  Target complete = *this;
  const std::string patience = effective("connect_timeout");
  complete.set("connect_timeout", patience.empty() ? "10" : patience);
  if (effective("fallback_application_name").empty())
    complete.set("fallback_application_name", "pgconc");
  complete.set("client_encoding", "UTF8");
  return complete.given_;
}

std::string Target::conninfo() const {
  return to_conninfo(keywords());
}

std::string Target::shown() const {
  return without_password(to_conninfo(given_));
}

std::string Target::effective(const std::string& keyword) const {
  for (const auto& [name, value] : given_) {
    if (name == keyword) return value;
  }
  const ConninfoOptions defaults = defaults_beside(given_);
  for (const PQconninfoOption* option = defaults.get();
       option != nullptr && option->keyword != nullptr; ++option) {
    if (option->keyword == keyword && option->val != nullptr) return option->val;
  }
  return {};
}

std::string Target::name() const {
  for (const auto& [keyword, value] : given_) {
    if (keyword == "service") return "service " + value;
  }
  const std::string user = effective("user");
  const std::string database = effective("dbname");
  std::string host = effective("hostaddr");
  if (host.empty()) host = effective("host");
  return fmt::format("{}@{}:{}/{}", user, host.empty() ? "local socket" : host, effective("port"),
                     database.empty() ? user : database);
}

bool Target::is_on_this_machine() const {
  const Strings hosts = split(effective("host") + "," + effective("hostaddr"), ',');
  return all_of(hosts, [](const std::string& host) {
    const bool loopback =
        starts_with(host, "127.") && host.find_first_not_of("0123456789.") == std::string::npos;
    return host.empty() || host[0] == '/' || host[0] == '@' || host == "localhost" ||
           host == "::1" || loopback;
  });
}

bool is_connection_string(std::string_view text) {
  return contains(text, '=') || has_text(text, "://");
}

bool environment_names_target() {
  const auto variables = {"PGHOST", "PGHOSTADDR", "PGPORT", "PGSERVICE", "PGDATABASE", "PGUSER"};
  return any_of(variables, is_set);
}

Strings forget_environment() {
  Strings settings;
  for (const char* variable : {"PGOPTIONS", "PGDATESTYLE", "PGTZ", "PGGEQO"}) {
    if (is_set(variable)) settings.emplace_back(variable);
  }
  Strings names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (starts_with(*entry, "PG") && !starts_with(*entry, "PGBOUNCER=") &&
        !starts_with(*entry, "PGCONC"))
      names.push_back(split(*entry, '=')[0]);
  }
  for (const std::string& name : names) unsetenv(name.c_str());
  return settings;
}

std::string without_password(const std::string& text) {
  if (!is_connection_string(text)) return text;
  std::string problem;
  const ConninfoOptions options = parse(text, problem);
  if (!options) return "(not shown)";
  Target::Keywords shown;
  bool has_secret = false;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val == nullptr) continue;
    has_secret = has_secret || is_secret(*option);
    shown.emplace_back(option->keyword, is_secret(*option) ? "***" : option->val);
  }
  return has_secret ? to_conninfo(shown) : text;
}

Target::Keywords without_secrets(Target::Keywords keywords) {
  const ConninfoOptions known = known_options();
  for (const PQconninfoOption* option = known.get(); option->keyword != nullptr; ++option) {
    const auto is_it = [&](const auto& entry) { return entry.first == option->keyword; };
    if (is_secret(*option)) erase_if(keywords, is_it);
  }
  return keywords;
}

Target::Keywords public_environment() {
  // By name, since other programs keep their secrets in variables that begin with PG.
  Strings names = {"PGDATESTYLE",   "PGTZ",         "PGGEQO",
                   "PGSERVICEFILE", "PGSYSCONFDIR", "PGREQUIRESSL"};
  const ConninfoOptions known = known_options();
  for (const PQconninfoOption* option = known.get(); option->keyword != nullptr; ++option) {
    if (option->envvar != nullptr && !is_secret(*option)) names.emplace_back(option->envvar);
  }
  Target::Keywords variables;
  for (const std::string& name : names) {
    if (const char* value = std::getenv(name.c_str())) variables.emplace_back(name, value);
  }
  return variables;
}

void adopt_environment(const Target::Keywords& variables) {
  Target::Keywords all = variables;
  for (const char* name :
       {"PGPASSWORD", "PGPASSFILE", "PGSERVICEFILE", "PGSYSCONFDIR", "PGSSLKEY", "PGSSLCERT"}) {
    if (is_set(name)) all.emplace_back(name, std::getenv(name));
  }
  forget_environment();
  for (const auto& [name, value] : all) setenv(name.c_str(), value.c_str(), 1);
}

std::string libpq_version() {
  return fmt::format("{}.{}", PQlibVersion() / 10000, PQlibVersion() % 10000);
}

}  // namespace pgconc::db
