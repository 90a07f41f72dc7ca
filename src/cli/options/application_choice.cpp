#include "application_choice.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "../commands/output.hpp"
#include "../terminal/console.hpp"
#include "data_choice.hpp"
#include "options.hpp"
#include "pgconc/base/files.hpp"

namespace pgconc::cli {
namespace {

namespace fs = std::filesystem;

/// A line of the list of trusted commands. The lengths keep its parts apart.
std::string trust_entry(const app::Commands& commands, const std::string& folder) {
  std::string entry = "\n";
  for (const std::string& part : {fs::weakly_canonical(fs::absolute(folder) / "x").string(),
                                  commands.folder, commands.app, commands.traffic}) {
    entry += fmt::format("{}:{} ", part.size(), replace_all(part, "\n", "\r"));
  }
  return entry + ".";
}

fs::path trust_list() {
  return fs::path(last_run_path()).replace_filename("recorded-commands");
}

bool is_trusted(const app::Commands& commands, const std::string& folder) try {
  return has_text("\n" + read_system_file(trust_list()), trust_entry(commands, folder));
} catch (const RunError&) {
  return false;
}

/// So that no command can hide a part of itself on a terminal.
std::string shown_command(const std::string& command) {
  return fmt::format("\n    {:?}", command);
}

}  // namespace

app::Commands read_commands(const OptionValues& settings) {
  if (trim(settings.text(option::app).value_or("")).empty())
    throw UsageError("give the command that starts your application, as in --app 'npm start'");
  std::error_code error;
  const std::string given = settings.path(option::app_folder).value_or(".");
  const fs::path folder = fs::canonical(given, error);
  if (error) throw UsageError(fmt::format("the application's folder {} is missing", given));
  return {settings.last(option::app).text, settings.text(option::traffic).value_or(""), folder,
          settings.text(option::probe).value_or("")};
}

void confirm_commands(const OptionValues& settings, const app::Commands& commands) {
  print_requested(
      "Your application runs for real, many times. Its mail, payments and other outside calls will "
      "repeat.");
  const auto is_from_file = [&](const Option& option) {
    return settings.has(option) && !settings.last(option).is_typed();
  };
  const app::Commands untyped{commands.app, is_from_file(option::traffic) ? commands.traffic : "",
                              commands.folder};
  // A config file cannot say yes for its reader.
  if ((settings.flag(option::yes) && !is_from_file(option::yes)) ||
      none_of(std::vector{option::app, option::traffic, option::app_folder}, is_from_file) ||
      is_trusted(untyped, recording_folder(settings)))
    return;
  const std::string situation = fmt::format(
      "{} has commands that your own pgconc record did not write there. They would run in "
      "{:?}:{}{}",
      settings.last(option::config).text, commands.folder, shown_command(commands.app),
      commands.traffic.empty() ? "" : shown_command(commands.traffic));
  if (!confirm("pgconc: " + situation + "\nRun them?").value_or(false))
    throw UsageError(situation + "\nAdd --yes to run them");
}

void trust_commands(const app::Commands& commands, const std::string& folder) {
  create_private_folder(trust_list().parent_path());
  // The user may later type another --traffic.
  for (const app::Commands& each : {commands, app::Commands{commands.app, "", commands.folder}}) {
    if (!is_trusted(each, folder))
      write_private(trust_list(), read_system_file(trust_list()) + trust_entry(each, folder));
  }
}

std::string recording_folder(const OptionValues& settings) {
  if (!settings.has(option::config))
    throw UsageError("first run pgconc record, and then give --config the file that it writes");
  const fs::path folder = fs::path(settings.last(option::config).text).parent_path();
  return folder.empty() ? "." : folder.string();
}

site::ServerOptions cluster_for_application(const Request& request) {
  request.settings.refuse(
      {option::dsn, option::host, option::port, option::user, option::dbname, option::pass,
       option::admin_dsn, option::copy_from},
      "an application runs only on a throwaway cluster, with the rows of --load");
  std::vector<site::ServerOptions> servers =
      choose_servers_with_data(request, /*ignores_environment=*/true);
  if (servers.size() > 1) throw UsageError("an application runs on one server");
  if (!servers.front().copy.source) servers.front().copy.source = lab::no_data();
  servers.front().copy.warn = print_warning;
  // For the pools of two instances.
  servers.front().cluster.connections = 200;
  return std::move(servers.front());
}

}  // namespace pgconc::cli
