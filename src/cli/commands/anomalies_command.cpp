#include "../options/target_choice.hpp"
#include "../terminal/console.hpp"
#include "../terminal/interrupt.hpp"
#include "checkpoint.hpp"
#include "commands.hpp"
#include "pgconc/bench/anomalies.hpp"
#include "pgconc/bench/environment.hpp"
#include "pgconc/plan/axis.hpp"

namespace pgconc::cli {
namespace {

/// Weakest first, in whatever order they were given.
Strings read_levels(const OptionValues& settings) {
  const std::vector<plan::AxisValue> given = settings.axis_values(option::isolation);
  Strings levels;
  for (const std::string& level : plan::isolation_levels()) {
    if (given.empty() || contains(given, plan::AxisValue(level))) levels.push_back(level);
  }
  return levels;
}

}  // namespace

Exit run_anomalies(const Request& request) {
  const OptionValues& settings = request.settings;
  const std::vector<workloads::Scenario> scenarios =
      request.operands.empty() ? workloads::scenarios()
                               : std::vector{workloads::find_scenario(request.operands.front())};
  const Strings levels = read_levels(settings);
  bench::Options options;
  options.schema = schema_name(settings);
  options.keep_schema = settings.flag(option::keep_schema);
  const Output output(request);
  output.allow_only({});
  site::ServerOptions server_options = choose_server(settings);
  confirm_server(settings, server_options, "Create a table on it, and test for anomalies");

  server_options.cluster.connections = std::size(workloads::probe_connections);
  results::Results results;
  results.environment = bench::describe_environment();
  results.environment.command = request.command_line;
  results.environment.repetitions = 1;
  const Stop& stop = stop_on_signals();
  {
    const ServerWork work;
    site::ServerUnderTest server(server_options, stop);
    print_progress("Testing for anomalies on " + report::describe_target(server.description()));
    bench::probe_anomalies(scenarios, levels, options, server, stop, results);
  }
  const Exit of_output = Checkpoint(output).finish(results);
  stop.throw_if_requested();
  // The report says so too, but it may have gone to a file.
  if (!results.complete) print_error(join(results.notes, " "));
  return results.complete ? of_output : Exit::incomplete;
}

}  // namespace pgconc::cli
