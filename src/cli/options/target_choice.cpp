#include "target_choice.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "../terminal/console.hpp"
#include "pgconc/base/list.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/bench/bench.hpp"
#include "pgconc/plan/axis.hpp"
#include "target_labels.hpp"

namespace pgconc::cli {
namespace {

db::Target target_named(const std::vector<Given>& names) {
  db::Target target;
  for (const Given& given : names) {
    // An unset shell variable must not quietly become libpq's default server.
    if (trim(given.text).empty()) given.fail("the value is empty");
    given.parse([&](const std::string& text) { target.add(text); });
  }
  return target;
}

db::Target read_target(const Settings& settings, const Given* dsn) {
  std::vector<Given> names = settings.all("dbname");
  if (dsn != nullptr) names.insert(names.begin(), *dsn);
  db::Target target = target_named(names);
  for (const Given& port : settings.items("port")) {
    port.parse([](const std::string& text) { return parse_count(text, 1, 65535); });
  }
  for (const Given& host : settings.all("host")) {
    // Messages show a host's name, and this one may hold a password.
    if (host.text.find("://") != std::string::npos) host.fail("this is a URI; give it to --dsn");
  }
  for (const auto& [option, keyword] :
       {std::pair("host", "host"), {"port", "port"}, {"user", "user"}, {"pass", "password"}}) {
    if (const std::optional<std::string> value = settings.text(option)) target.set(keyword, *value);
  }
  return target;
}

void add_admin_targets(const Settings& settings, std::vector<site::ServerOptions>& servers) {
  const std::vector<Given>& given = settings.all("admin-dsn");
  if (given.empty()) return;
  if (!servers.front().target) given.back().fail("name the load's own way in too, with --dsn");
  if (given.size() != servers.size())
    given.back().fail("give one for each --dsn, in the same order");
  for (std::size_t i = 0; i < servers.size(); ++i) servers[i].admin = target_named({given[i]});
}

/// A folder's name may hold a comma.
Strings installations(const Settings& settings) {
  std::error_code error;
  const std::optional<std::string> whole = settings.path("pg-bin");
  if (settings.all("pg-bin").size() == 1 &&
      std::filesystem::is_directory(whole.value_or(""), error))
    return {*whole};
  Strings folders;
  for (const Given& item : settings.items("pg-bin")) folders.push_back(item.path());
  return folders;
}

[[noreturn]] void refuse_for_own_server(const Given& given, const Settings& settings) {
  const std::optional<std::string> named = first_target_option(settings);
  given.fail(
      named ? fmt::format("this is for the throwaway cluster, so it cannot go with --{}", *named)
            : "this is for the throwaway cluster, but PGHOST or the like names a server; add "
              "--local");
}

}  // namespace

std::optional<std::string> first_target_option(const Settings& settings) {
  for (const char* option : {"dsn", "host", "port", "user", "pass", "dbname"}) {
    if (settings.has(option)) return option;
  }
  return std::nullopt;
}

std::vector<site::ServerOptions> choose_servers(const Settings& settings) {
  const std::optional<std::string> named = first_target_option(settings);
  if (named && settings.flag("local")) {
    throw UsageError(
        fmt::format("--local starts a throwaway cluster, so it cannot go with --{}", *named));
  }
  std::vector<site::ServerOptions> servers;
  if (settings.flag("local") || (!named && !db::environment_names_target())) {
    const Strings ignored = db::forget_environment();
    for (const std::string& folder : installations(settings))
      servers.emplace_back().cluster.programs = folder;
    if (servers.empty()) servers.emplace_back();
    for (site::ServerOptions& server : servers) {
      server.cluster.parent = settings.path("data-dir");
      server.ignored_variables = ignored;
    }
  } else {
    for (const char* option : {"pg-bin", "data-dir"}) {
      if (settings.has(option)) refuse_for_own_server(settings.all(option).back(), settings);
    }
    for (const Given& dsn : settings.all("dsn")) servers.push_back({read_target(settings, &dsn)});
    if (servers.empty()) servers.push_back({read_target(settings, nullptr)});
  }
  add_admin_targets(settings, servers);
  label_servers(servers);
  return servers;
}

site::ServerOptions choose_server(const Settings& settings) {
  std::vector<site::ServerOptions> servers = choose_servers(settings);
  if (servers.size() > 1) {
    settings.all(servers.front().target ? "dsn" : "pg-bin")
        .back()
        .fail("this command takes one server");
  }
  return std::move(servers.front());
}

void refuse_cluster_axes(const Request& request) {
  std::vector<const Settings*> all;
  for (const Request::Variant& variant : request.variants) all.push_back(&variant.settings);
  if (all.empty()) all.push_back(&request.settings);
  for (const Settings* settings : all) {
    for (const Given& given : settings->all("at")) {
      for (const std::string& what : split_list(given.text.substr(given.text.find('=') + 1))) {
        if (plan::PlannedEvent{{}, what}.is_failure())
          refuse_for_own_server(given, request.settings);
      }
    }
    for (const plan::Axis& axis : plan::axes()) {
      for (const Given& item : settings->items(axis.option_name())) {
        if (axis.is(plan::Axis::needs_throwaway) &&
            !axis.is_default(item.parse(axis.parse).front()))
          refuse_for_own_server(item, request.settings);
      }
    }
  }
}

void confirm_server(const Settings& settings, const site::ServerOptions& server,
                    std::string_view action) {
  if (!server.target || first_target_option(settings) || settings.flag("yes") ||
      server.target->is_on_this_machine()) {
    return;
  }
  const std::string situation =
      fmt::format("the environment names the remote server {}", server.target->name());
  if (confirm(fmt::format("pgconc: {}. {}?", situation, action)).value_or(false)) return;
  throw UsageError(situation +
                   "; add --yes to use it, or --local for a benchmark on a throwaway cluster");
}

Strings target_arguments(const Settings& settings) {
  Strings arguments;
  if (settings.flag("local")) arguments.emplace_back("--local");
  for (const std::string option : {"dsn", "admin-dsn"}) {
    for (const Given& dsn : settings.all(option)) {
      arguments.insert(arguments.end(), {"--" + option, db::without_password(dsn.text)});
    }
  }
  for (const std::string option : {"host", "port", "user", "dbname", "schema"}) {
    if (const std::optional<std::string> text = settings.text(option))
      arguments.insert(arguments.end(), {"--" + option, db::without_password(*text)});
  }
  for (const std::string& folder : installations(settings)) {
    arguments.insert(arguments.end(), {"--pg-bin", folder});
  }
  if (const std::optional<std::string> path = settings.path("data-dir")) {
    arguments.insert(arguments.end(), {"--data-dir", *path});
  }
  return arguments;
}

std::string schema_name(const Settings& settings) {
  const auto checked = [](const std::string& name) {
    // The server would cut a longer name short, and pgconc would then not find its tables.
    if (name.empty() || name.size() > 63) throw UsageError("a schema's name has 1 to 63 bytes");
    if (starts_with(name, "pg_") || name == "$user")
      throw UsageError("PostgreSQL reserves this name");
    return name;
  };
  return settings.parse("schema", checked).value_or(bench::Options().schema);
}

}  // namespace pgconc::cli
