#include <fmt/format.h>

#include <filesystem>

#include "../options/application_choice.hpp"
#include "../options/config.hpp"
#include "../options/data_choice.hpp"
#include "../options/options.hpp"
#include "../terminal/console.hpp"
#include "../terminal/interrupt.hpp"
#include "commands.hpp"
#include "pgconc/app/recording.hpp"
#include "pgconc/explore/requests.hpp"
#include "pgconc/results/application.hpp"

namespace pgconc::cli {
namespace {

std::string read_recording_folder(const OptionValues& settings) {
  if (!settings.has(option::recording_folder))
    throw UsageError("name a folder for the recording, as in -o shop/");
  const Given& given = settings.last(option::recording_folder);
  given.parse(app::check_recording_folder);
  return given.text;
}

/// What the later commands need.
OptionValues kept_options(const OptionValues& settings, const app::Commands& commands,
                          const std::string& folder) {
  OptionValues kept;
  kept.add(option::app_folder, commands.folder);
  for (const Option& option : std::vector<Option>{option::app, option::traffic, option::probe}) {
    if (settings.has(option)) kept.add(option, settings.last(option).text);
  }
  if (settings.has(option::pg_bin))
    kept.add(option::pg_bin, std::filesystem::absolute(settings.last(option::pg_bin).path()));
  if (!settings.has(option::load)) return kept;
  const std::optional<std::string> dump = dump_from(folder, option::load, settings);
  if (!dump) settings.last(option::load).fail("give a file, since explore reads it again");
  kept.add(option::load, *dump);
  return kept;
}

void show_request(const std::string& route, int status, const explore::RecordingTotals& totals,
                  bool has_traffic) {
  if (!has_traffic) {
    print_progress(
        fmt::format("{:4}  {}  {}", totals.requests, results::status_words(status), route));
  } else if (has_status_line()) {
    show_status(fmt::format("{} | {}", counted(totals.requests, "request"), one_line(route, 60)));
  }
}

}  // namespace

Exit run_record(const Request& request) {
  const OptionValues& settings = request.settings;
  const std::string folder = read_recording_folder(settings);
  explore::RecordingOrder order{read_commands(settings), folder};
  Request kept;
  kept.settings = kept_options(settings, order.commands, folder);
  site::ServerOptions options = cluster_for_application(request);
  options.cluster.is_durable = false;
  confirm_commands(settings, order.commands);

  const bool has_traffic = !order.commands.traffic.empty();
  order.ready = [&](const std::string& url) {
    has_traffic ? print_progress("Recording the traffic")
                : print_requested(fmt::format("Open {} and use your application. Ctrl-C ends the "
                                              "recording.",
                                              url));
  };
  order.progress = [&](const std::string& route, int status, const auto& totals) {
    show_request(route, status, totals, has_traffic);
  };
  const Stop& stop = stop_on_signals();
  explore::RecordingTotals totals;
  {
    std::optional<site::ServerUnderTest> server;
    const ServerWork work;
    print_progress("Starting the application on a private copy");
    totals = explore::record(order, server.emplace(options, stop), stop);
  }
  show_status("");
  if (totals.early_ending) print_error(*totals.early_ending);
  if (!totals.is_kept) {
    if (has_traffic) stop.throw_if_requested();
    if (totals.with_sql > 0)
      throw RunError("the earlier recording stays, since this one is not whole");
    throw RunError(fmt::format("nothing was kept, since {}",
                               totals.requests > 0 ? "no request used the database"
                               : has_traffic       ? "the traffic sent no request to APP_URL"
                                                   : "no request came"));
  }
  if (!settings.has(option::probe) && totals.connects_late && !totals.probe.empty())
    kept.settings.add(option::probe, totals.probe);
  const std::string config = std::filesystem::path(folder) / "pgconc.toml";
  write_private(config,
                "# Written by pgconc record. The folder \"requests\" holds real values, "
                "with passwords and cookies.\n" +
                    config_text(kept));
  print_result(fmt::format(
      "Recorded {}. {} used the database, on {}, and {} wrote.\n\n"
      "Find the races:   pgconc explore --config {}\n",
      counted(totals.requests, "request"), with_commas(totals.with_sql),
      counted(totals.routes, "route"), with_commas(totals.writers), shell_quoted(config)));
  if (has_traffic)
    print_result(fmt::format("Price each level: pgconc --config {} -c 16\n", shell_quoted(config)));
  try {
    trust_commands(order.commands, folder);
  } catch (const RunError& error) {
    print_warning(std::string("those commands will need --yes: ") + error.what());
  }
  if (has_traffic) stop.throw_if_requested();
  return totals.early_ending ? Exit::incomplete : Exit::done;
}

}  // namespace pgconc::cli
