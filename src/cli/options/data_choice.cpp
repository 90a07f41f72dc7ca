#include "data_choice.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "../terminal/console.hpp"
#include "pgconc/base/list.hpp"
#include "pgconc/db/explicit_target.hpp"
#include "target_choice.hpp"

namespace pgconc::cli {
namespace {

/// Those of -D. The file is loaded once for all cells, so it gets only what they all agree on.
lab::ScriptVariables psql_variables(const Request& request) {
  const std::vector<Request::Variant> all = request.parts();
  std::map<std::string, Strings> values;
  for (const Request::Variant& part : all) {
    std::map<std::string, std::vector<plan::AxisValue>> axes;
    for (const Given& given : part.settings.all(option::define)) {
      const NamedAxis axis = given.parse(option::define.parse);
      axes[axis.name] = axis.values;
    }
    for (const auto& [axis, list] : axes) {
      for (const plan::AxisValue& value : list)
        values[plan::axis_label(axis)].push_back(plan::to_text(value));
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
  const OptionValues& settings = request.settings;
  const bool is_file = settings.has(option::load);
  const std::vector<Given>& all = settings.all(is_file ? option::load : option::copy_from);
  const Given& given = all.back();
  if (is_file && settings.has(option::copy_from)) given.fail("give this or --copy-from, not both");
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
    if (has_text(text, "://") || db::without_password(text).find("***") != std::string::npos)
      throw UsageError("this names a database; give it to --copy-from");
    for (const Option& option : {option::file, option::setup, option::reset, option::check}) {
      for (const Given& other : settings.all(option)) {
        if (text == "-" && other.text == "-")
          throw UsageError(fmt::format("standard input cannot also be read by --{}", option.name));
      }
    }
    return lab::data_from_file(load_path(given), psql_variables(request));
  });
}

}  // namespace

bool wants_private_copy(const OptionValues& settings) {
  return settings.has(option::load) || settings.has(option::copy_from);
}

std::vector<site::ServerOptions> choose_servers_with_data(const Request& request,
                                                          bool ignores_environment) {
  const OptionValues& settings = request.settings;
  if (!wants_private_copy(settings)) return choose_servers(settings, ignores_environment);
  settings.refuse(
      {option::admin_dsn},
      "a private copy cannot be reached through a pooler. Give --dsn a direct connection to "
      "the server, and remove this option");
  const std::shared_ptr<lab::DataSource> source = read_data_source(request);
  if (settings.has(option::reset))
    print_warning("--reset is not run, since every run gets a fresh copy");
  // PGHOST and the like then describe the source, whose server must get no load unasked.
  const bool is_local = ignores_environment || settings.has(option::copy_from);
  std::vector<site::ServerOptions> servers = choose_servers(settings, is_local);
  for (site::ServerOptions& server : servers) {
    if (server.target) server.target = db::made_explicit(*server.target);
    server.copy.source = source;
    server.copy.keep = settings.flag(option::keep_schema);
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

std::optional<std::string> dump_from(const std::string& folder, const Option& option,
                                     const OptionValues& settings) {
  namespace fs = std::filesystem;
  if (!settings.has(option) || settings.text(option) == "-") return std::nullopt;
  const fs::path path = settings.last(option).path();
  std::error_code error;
  if (fs::is_other(path, error) || starts_with(path.string(), "/dev/")) return std::nullopt;
  // The dump's own name may be a link, which its owner will point at later dumps.
  const fs::path parent = fs::absolute(path).parent_path();
  const fs::path way = fs::relative(parent, fs::absolute(folder), error);
  const std::string text = path.is_absolute() || error ? parent / path.filename()
                                                       : (way / path.filename()).lexically_normal();
  return valid_utf8_prefix(text) == text.size() ? std::optional(text) : std::nullopt;
}

Strings server_arguments(const Request& request) {
  const OptionValues& settings = request.settings;
  Strings words = target_arguments(settings);
  if (const std::optional<std::string> dsn = settings.text(option::copy_from))
    words.insert(words.end(), {option::copy_from.dashed(), db::without_password(*dsn)});
  for (const Option& option : {option::app, option::traffic, option::app_folder}) {
    if (settings.has(option) && settings.last(option).is_typed())
      words.insert(words.end(), {option.dashed(), settings.last(option).text});
  }
  // An application's config file is among the words too.
  if (!settings.has(option::load) ||
      (settings.has(option::app) && !settings.last(option::load).is_typed()))
    return words;
  words.insert(words.end(), {option::load.dashed(), load_path(settings.last(option::load))});
  for (const auto& [name, value] : psql_variables(request)) {
    if (value) words.insert(words.end(), {option::define.dashed(), name + "=" + as_item(*value)});
  }
  return words;
}

}  // namespace pgconc::cli
