#include "pgconc/cli/cli.hpp"

#include <csignal>

#include "options/arguments.hpp"
#include "options/config.hpp"
#include "options/options.hpp"
#include "pgbench/command_line.hpp"
#include "pgconc/bench/ranks.hpp"
#include "terminal/console.hpp"
#include "terminal/interrupt.hpp"

namespace pgconc::cli {
namespace {

Strings operator+(Strings first, const Strings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Exit dispatch(const Strings& arguments, bench::LoadProcesses& processes) {
  Invocation invocation = parse_arguments(arguments);
  if (invocation.answer) {
    print_result(*invocation.answer);
    return Exit::done;
  }
  Request request = with_config_files(std::move(invocation.request));
  request.processes = &processes;
  set_verbosity(request.settings.flag("quiet"), request.settings.flag("verbose"));
  return invocation.command->run(request);
}

/// Under a launcher, rank 0 alone reads the arguments, whatever the command.
Exit dispatch_and_report(const Strings& arguments, std::unique_ptr<bench::Ranks>& ranks) {
  try {
    ranks = bench::Ranks::join(print_error);
    if (bench::LoadProcesses alone; !ranks) return dispatch(arguments, alone);
    // Open MPI gives a rank a terminal even where the job's output goes to a file.
    setenv("NO_COLOR", "1", 0);
    if (ranks->leads()) return dispatch(arguments, *ranks);
    ranks->follow(stop_on_signals());
    return Exit::done;
  } catch (const Interrupted&) {
    print_progress("Interrupted.");
    return Exit::interrupted;
  } catch (const UsageError& error) {
    print_error(error.what());
    return Exit::bad_usage;
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
    return Exit::incomplete;
  } catch (const std::exception& error) {
    print_error(error.what());
    return Exit::incomplete;
  }
}

}  // namespace

const std::vector<Subcommand>& commands() {
  constexpr std::size_t any = std::string::npos;
  static const std::vector<Subcommand> all = {
      {"", "[DBNAME]", 1, "Measure what concurrency costs in PostgreSQL", benchmark_options(),
       run_benchmark},
      {"list", "[NAME]", 1, "List tasks, groups and studies, or show one", {}, run_list},
      {"report", "[FILE...]", any, "Show saved results or the last run. Several files give a trend",
       output_options() + gate_options() + Strings{"baseline", "require"}, run_report},
      {"compare", "OLD NEW", any, "Say which cells got faster or slower between two results files",
       output_options() + gate_options(), run_compare},
      {"explore", "", 0, "Find the lowest isolation level that your transactions need",
       target_options() + output_options() + explore_options(), run_explore},
      {"anomalies", "[NAME]", 1, "Show which anomalies each level allows, or the steps of one",
       target_options() + output_options() +
           Strings{"isolation", "schema", "keep-schema", "local", "pg-bin", "data-dir", "config"},
       run_anomalies},
      {"import", "LOG...", any, "Turn a server's log into scripts and a config file",
       import_options(), run_import},
      {"pgbench",
       "[OPTIONS] [DBNAME]",
       any,
       "Run a pgbench command line as pgbench would, and add percentiles and findings",
       {},
       run_pgbench,
       &pgbench::syntax()},
      {"watch", "", 0, "Sample a server's wait events while some other load runs",
       target_options() + output_options() + Strings{"duration", "sample-interval", "config"},
       run_watch},
      {"drop", "", 0, "Remove what pgconc left on a server",
       target_options() + Strings{"schema", "config", "quiet"}, run_drop},
      {"generate",
       "man|bash|zsh",
       1,
       "Print the man page, or a shell completion script",
       {},
       run_generate},
  };
  return all;
}

int run(const Strings& arguments) {
  // A closed pipe must be an error that can be handled, not a death that leaves tables behind.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::unique_ptr<bench::Ranks> ranks;
  const auto status = static_cast<int>(dispatch_and_report(arguments, ranks));
  if (ranks) ranks->leave(status);
  return status;
}

}  // namespace pgconc::cli
