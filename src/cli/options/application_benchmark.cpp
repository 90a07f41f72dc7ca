
#include "application_choice.hpp"
#include "pgconc/bench/application_load.hpp"

namespace pgconc::cli {
namespace {

constexpr std::int64_t most_copies = 1000;

void refuse_own_clients(const OptionValues& settings) {
  const std::string for_scripts = "this is for pgconc's own clients, and not for an application";
  const Strings of_any_load = {"isolation", "clients", "flush_latency", "flush_iops", "unlogged",
                               "replicas",  "try"};
  for (const plan::Axis& axis : plan::axes()) {
    if (!contains(of_any_load, axis.name))
      settings.refuse({option_of(axis)}, for_scripts + ". -c sets the copies of the traffic");
  }
  settings.refuse({option::transactions}, "an application runs for a time; give --duration");
  settings.refuse({option::max_tries, option::deadline, option::reconnect_wait},
                  "pgconc cannot retry for an application");
  settings.refuse({option::task, option::study, option::file, option::name, option::level,
                   option::at, option::setup, option::reset, option::expect, option::per_statement,
                   option::schema, option::keep_schema, option::test_connection, option::log},
                  for_scripts);
  for (const Given& given : settings.items(option::clients)) {
    if (to_integer(trim(given.text)) > most_copies)
      given.fail("each copy of the traffic is a process, so the most is " +
                 with_commas(most_copies));
  }
}

void fit_to_application(OptionValues& settings) {
  refuse_own_clients(settings);
  const std::string tuned = split(settings.text(option::tune).value_or(""), '=').front();
  if (plan::axis_named(trim(tuned)).is(plan::Axis::sizes_load))
    settings.last(option::tune).fail("for an application this takes a setting. Give -c a list");
  OptionValues defaults;
  defaults.add(option::clients, "16");
  defaults.add(option::duration, "8s");
  // For pools, caches and compilers, since each run starts the application anew.
  defaults.add(option::warmup, "2s");
  settings = settings.over(defaults);
}

}  // namespace

std::unique_ptr<bench::LoadProcesses> choose_application_load(Request& request) {
  const OptionValues& settings = request.settings;
  if (!settings.has(option::app)) {
    settings.refuse({option::traffic, option::app_folder, option::probe}, "this goes with --app");
    return nullptr;
  }
  const std::string folder = recording_folder(settings);
  const app::Commands commands = read_commands(settings);
  if (trim(commands.traffic).empty()) {
    throw UsageError(
        "this recording was made by hand, and a benchmark needs a command that uses the "
        "application. Add --traffic COMMAND");
  }
  if (request.processes->has_launcher())
    throw UsageError("an application runs on one machine; start pgconc without MPI");
  fit_to_application(request.settings);
  for (Request::Variant& variant : request.variants) fit_to_application(variant.settings);
  std::unique_ptr<bench::LoadProcesses> load = bench::make_application_load(commands, folder);
  request.processes = load.get();
  return load;
}

}  // namespace pgconc::cli
