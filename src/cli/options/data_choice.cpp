#include "data_choice.hpp"

#include <fmt/core.h>

#include "../terminal/console.hpp"
#include "pgconc/base/list.hpp"
#include "pgconc/db/explicit_target.hpp"
#include "setting_choice.hpp"
#include "target_choice.hpp"

namespace pgconc::cli {
namespace {

/// Those of -D. The file is loaded once for all cells, so it gets only what they all agree on.
lab::ScriptVariables psql_variables(const Request& request) {
  std::vector<const Settings*> all;
  for (const Request::Variant& variant : request.variants) all.push_back(&variant.settings);
  if (all.empty()) all.push_back(&request.settings);
  std::map<std::string, Strings> values;
  for (const Settings* settings : all) {
    Axes axes;
    read_named_axes(*settings, axes);
    for (const auto& [axis, list] : axes) {
      const std::optional<std::string> name = plan::variable_of(axis);
      if (!name) continue;
      for (const plan::AxisValue& value : list) values[*name].push_back(plan::to_text(value));
    }
  }
  lab::ScriptVariables variables;
  for (const auto& [name, list] : values) {
    const bool is_constant =
        list.size() == all.size() && std::equal(list.begin() + 1, list.end(), list.begin());
    variables[name] = is_constant ? std::optional(list.front()) : std::nullopt;
  }
  return variables;
}

std::string load_path(const Given& given) {
  return given.text == "-" ? given.text : given.path();
}

std::shared_ptr<lab::DataSource> read_data_source(const Request& request) {
  const Settings& settings = request.settings;
  const bool is_file = settings.has("load");
  const std::vector<Given>& all = settings.all(is_file ? "load" : "copy-from");
  const Given& given = all.back();
  if (is_file && settings.has("copy-from")) given.fail("give this or --copy-from, not both");
  if (all.size() > 1)
    given.fail(is_file ? "give it once; a script can include others with \\ir" : "give it once");
  // An unset shell variable must not quietly become libpq's default database.
  if (trim(given.text).empty()) given.fail("the value is empty");
  return given.parse([&](const std::string& text) {
    if (!is_file) {
      db::Target source;
      source.add(text);
      return lab::data_from_database(db::made_explicit(source));
    }
    if (text.find("://") != std::string::npos ||
        db::without_password(text).find("***") != std::string::npos)
      throw UsageError("this names a database; give it to --copy-from");
    for (const char* option : {"file", "setup", "reset", "check"}) {
      for (const Given& other : settings.all(option)) {
        if (text == "-" && other.text == "-")
          throw UsageError(fmt::format("standard input cannot also be read by --{}", option));
      }
    }
    return lab::data_from_file(load_path(given), psql_variables(request));
  });
}

}  // namespace

bool wants_private_copy(const Settings& settings) {
  return settings.has("load") || settings.has("copy-from");
}

std::vector<site::ServerOptions> choose_servers_with_data(const Request& request) {
  Settings settings = request.settings;
  if (!wants_private_copy(settings)) return choose_servers(settings);
  if (settings.has("admin-dsn")) {
    settings.all("admin-dsn")
        .back()
        .fail(
            "a private copy cannot be reached through a pooler. Give --dsn a direct connection to "
            "the server, and remove this option");
  }
  const std::shared_ptr<lab::DataSource> source = read_data_source(request);
  if (settings.has("reset")) print_warning("--reset is not run, since every run gets a fresh copy");
  // PGHOST and the like then describe the source, whose server must get no load unasked.
  if (settings.has("copy-from") && !first_target_option(settings))
    settings.add("local", {"true", "--copy-from", ""});
  std::vector<site::ServerOptions> servers = choose_servers(settings);
  for (site::ServerOptions& server : servers) {
    if (server.target) server.target = db::made_explicit(*server.target);
    server.copy.source = source;
    server.copy.keep = settings.flag("keep-schema");
  }
  // Even for a user's server a throwaway cluster may be started, to run a script in.
  db::forget_environment();
  return servers;
}

void fit_to_private_copy(workloads::TaskSource& task) {
  task.reset.reset();
  if (task.final_check) task.checks.push_back(*std::exchange(task.final_check, std::nullopt));
}

void follow_load(site::ServerOptions& server, bench::Listener& listener, Strings& notes) {
  server.copy.progress = [&listener](const std::string& what, double done) {
    listener.loading(what, done);
  };
  server.copy.warn = [&notes](const std::string& text) {
    if (!contains(notes, text)) print_warning(text);
    add_once(notes, text);
  };
}

Strings data_arguments(const Request& request) {
  const Settings& settings = request.settings;
  if (const std::optional<std::string> dsn = settings.text("copy-from"))
    return {"--copy-from", db::without_password(*dsn)};
  if (!settings.has("load")) return {};
  Strings arguments = {"--load", load_path(settings.all("load").back())};
  for (const auto& [name, value] : psql_variables(request)) {
    if (value) arguments.insert(arguments.end(), {"--define", name + "=" + as_item(*value)});
  }
  return arguments;
}

}  // namespace pgconc::cli
