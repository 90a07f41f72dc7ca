#include <fmt/core.h>

#include "../options/target_choice.hpp"
#include "../terminal/console.hpp"
#include "../terminal/interrupt.hpp"
#include "../terminal/live_screen.hpp"
#include "checkpoint.hpp"
#include "commands.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/bench/environment.hpp"
#include "pgconc/observe/observe.hpp"

namespace pgconc::cli {

Exit run_watch(const Request& request) {
  const OptionValues& settings = request.settings;
  observe::WatchOptions options{settings.get(option::duration),
                                settings.get(option::sample_interval)};
  if (options.interval == Duration::zero()) {
    settings.last(option::sample_interval).fail("0 would leave nothing to watch");
  }
  const Output output(request);
  output.allow_only({});
  const site::ServerOptions server_options = choose_server(settings);
  if (!server_options.target) {
    throw UsageError("name the server to watch with --dsn, --host or PGHOST");
  }
  confirm_server(settings, server_options, "Watch it");

  results::Results results;
  results.environment = bench::describe_environment();
  results.environment.command = request.command_line;
  const Stop& stop = stop_on_signals();
  {
    const ServerWork work;
    site::ServerUnderTest server(server_options, stop);
    results.targets = {server.description()};
    // Ctrl-C is an ordinary end here, after which there are still counters to read.
    server.session().ignore_stop();
    print_progress(fmt::format(
        "Watching {} {}", report::describe_target(server.description()),
        options.duration ? "for " + format_duration(*options.duration) : "until Ctrl-C"));
    LiveScreen screen(server.description().name + "  Ctrl-C ends", output.prints_text(), stop);
    if (!settings.flag(option::quiet))
      options.show = [&](const results::Scene& scene) { screen.show(scene); };
    observe::watch(server.session(), server.target(), options, stop, results);
  }
  const Exit of_output = Checkpoint(output).finish(results);
  if (results.complete) return of_output;
  stop.throw_if_requested();
  throw RunError(results.notes.back());
}

}  // namespace pgconc::cli
