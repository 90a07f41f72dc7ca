#include "target_choice.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "../terminal/console.hpp"
#include "pgconc/bench/bench.hpp"
#include "pgconc/plan/axis.hpp"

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

db::Target read_target(const OptionValues& settings, const Given* dsn) {
  std::vector<Given> names = settings.all(option::dbname);
  if (dsn != nullptr) names.insert(names.begin(), *dsn);
  db::Target target = target_named(names);
  for (const auto& [option, keyword] : {std::pair<Option, const char*>(option::host, "host"),
                                        {option::port, "port"},
                                        {option::user, "user"},
                                        {option::pass, "password"}}) {
    if (const std::optional<std::string> value = settings.text(option)) target.set(keyword, *value);
  }
  return target;
}

void add_admin_targets(const OptionValues& settings, std::vector<site::ServerOptions>& servers) {
  const std::vector<Given>& given = settings.all(option::admin_dsn);
  if (given.empty()) return;
  if (!servers.front().target)
    given.back().fail("also give --dsn, which is where the load connects");
  if (given.size() != servers.size())
    given.back().fail("give one for each --dsn, in the same order");
  for (std::size_t i = 0; i < servers.size(); ++i) servers[i].admin = target_named({given[i]});
}

/// A folder's name may hold a comma.
Strings installations(const OptionValues& settings) {
  std::error_code error;
  const std::optional<std::string> whole = settings.path(option::pg_bin);
  if (settings.all(option::pg_bin).size() == 1 &&
      std::filesystem::is_directory(whole.value_or(""), error))
    return {*whole};
  Strings folders;
  for (const Given& item : settings.items(option::pg_bin)) folders.push_back(item.path());
  return folders;
}

std::string needs_throwaway(const OptionValues& settings) {
  const std::optional<std::string> named = first_target_option(settings);
  if (named) return "this is for the throwaway cluster, so it cannot go with --" + *named;
  return "this is for the throwaway cluster, but PGHOST or the like names a server; add --local";
}

}  // namespace

std::optional<std::string> first_target_option(const OptionValues& settings) {
  for (const Option& option : options_of(in::benchmark)) {
    if (option.is(option::names_server) && settings.has(option)) return option.name;
  }
  return std::nullopt;
}

std::vector<site::ServerOptions> choose_servers(const OptionValues& settings,
                                                bool ignores_environment) {
  const std::optional<std::string> named = first_target_option(settings);
  if (named && settings.flag(option::local)) {
    throw UsageError(
        fmt::format("--local starts a throwaway cluster, so it cannot go with --{}", *named));
  }
  std::vector<site::ServerOptions> servers;
  if (settings.flag(option::local) ||
      (!named && (ignores_environment || !db::environment_names_target()))) {
    const Strings ignored = db::forget_environment();
    for (const std::string& folder : installations(settings))
      servers.emplace_back().cluster.programs = folder;
    if (servers.empty()) servers.emplace_back();
    for (site::ServerOptions& server : servers) {
      server.cluster.parent = settings.path(option::data_dir);
      server.ignored_variables = ignored;
    }
  } else {
    settings.refuse({option::pg_bin, option::data_dir}, needs_throwaway(settings));
    for (const Given& dsn : settings.all(option::dsn))
      servers.push_back({read_target(settings, &dsn)});
    if (servers.empty()) servers.push_back({read_target(settings, nullptr)});
  }
  add_admin_targets(settings, servers);
  label_servers(servers);
  return servers;
}

site::ServerOptions choose_server(const OptionValues& settings) {
  std::vector<site::ServerOptions> servers = choose_servers(settings);
  if (servers.size() > 1)
    settings.refuse({option::dsn, option::pg_bin}, "this command takes one server");
  return std::move(servers.front());
}

void refuse_cluster_axes(const Request& request) {
  for (const Request::Variant& part : request.parts()) {
    for (const Given& given : part.settings.all(option::at)) {
      for (const plan::AxisValue& what : given.parse(option::at.parse).values) {
        if (plan::PlannedEvent{{}, plan::to_text(what)}.is_failure())
          given.fail(needs_throwaway(request.settings));
      }
    }
    if (const auto range = part.settings.get(option::tune);
        range && range->name == plan::pool_size_axis)
      part.settings.last(option::tune).fail(needs_throwaway(request.settings));
    for (const plan::Axis& axis : plan::axes()) {
      for (const Given& item : part.settings.items(option_of(axis))) {
        if (axis.is(plan::Axis::needs_throwaway) &&
            !axis.is_default(item.parse(axis.parse).front()))
          item.fail(needs_throwaway(request.settings));
      }
    }
  }
}

void confirm_server(const OptionValues& settings, const site::ServerOptions& server,
                    std::string_view action) {
  if (!server.target || first_target_option(settings) || settings.flag(option::yes) ||
      server.target->is_on_this_machine()) {
    return;
  }
  const std::string situation =
      fmt::format("the environment names the remote server {}", server.target->name());
  if (confirm(fmt::format("pgconc: {}. {}?", situation, action)).value_or(false)) return;
  throw UsageError(situation +
                   "; add --yes to use it, or --local for a benchmark on a throwaway cluster");
}

Strings target_arguments(const OptionValues& settings) {
  Strings arguments;
  const auto add = [&](const Option& option, const std::optional<std::string>& text) {
    if (text) arguments.insert(arguments.end(), {option.dashed(), *text});
  };
  if (settings.flag(option::local)) arguments.push_back(option::local.dashed());
  for (const Option& option : {option::dsn, option::admin_dsn}) {
    for (const Given& dsn : settings.all(option)) add(option, db::without_password(dsn.text));
  }
  for (const Option& option : std::vector<Option>{option::host, option::port, option::user,
                                                  option::dbname, option::schema}) {
    if (settings.has(option)) add(option, db::without_password(settings.last(option).text));
  }
  for (const std::string& folder : installations(settings)) add(option::pg_bin, folder);
  add(option::data_dir, settings.path(option::data_dir));
  return arguments;
}

std::string schema_name(const OptionValues& settings) {
  return settings.get(option::schema).value_or(bench::Options().schema);
}

}  // namespace pgconc::cli
