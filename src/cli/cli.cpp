#include "pgconc/cli/cli.hpp"

#include <csignal>

#include "options/arguments.hpp"
#include "pgconc/bench/load_processes.hpp"
#include "terminal/console.hpp"
#include "terminal/interrupt.hpp"

namespace pgconc::cli {
namespace {

Exit dispatch(const Strings& arguments, bench::LoadProcesses& processes) {
  Invocation invocation = parse_arguments(arguments);
  if (invocation.answer) {
    print_result(*invocation.answer);
    return Exit::done;
  }
  Request& request = invocation.request;
  request.processes = &processes;
  set_verbosity(request.settings.flag(option::quiet), request.settings.flag(option::verbose));
  return invocation.command->run(request);
}

/// Under a launcher, rank 0 alone reads the arguments, whatever the command.
Exit dispatch_and_report(const Strings& arguments,
                         std::unique_ptr<bench::LoadProcesses>& processes) {
  try {
    processes = bench::join_processes(print_error);
    // Open MPI gives a rank a terminal even where the job's output goes to a file.
    if (processes->has_launcher()) setenv("NO_COLOR", "1", 0);
    if (processes->leads()) return dispatch(arguments, *processes);
    processes->follow(stop_on_signals());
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
  // clang-format off
  static const std::vector<Subcommand> all = {
    {"", "[DBNAME]", 1, "Measure what concurrency costs in PostgreSQL", in::benchmark, run_benchmark,
     {"--threads 800 --isolation serializable",
      "--load shop.dump -f checkout.sql --clients 16 --duration 5s",
      "--threads 100,400,1600 -o results.xlsx -o report.html",
      "--dsn postgres://me@db/shop -f checkout.sql --clients 32 --duration 30s",
      "-f checkout.sql -c 64 --tune rate=100..20000 --require 'p99<50ms' --load shop.dump"}},
    {"list", "[NAME]", 1, "List tasks, groups and studies, or show one", 0, run_list,
     {"update_random_row"}},
    {"report", "[FILE...]", any, "Show saved results or the last run. Several files give a trend", in::report, run_report,
     {"-o report.html",
      "results.json --baseline read_committed"}},
    {"compare", "OLD NEW", any, "Say which cells got faster or slower between two results files", in::compare, run_compare,
     {"old.json new.json --fail-on-regression 10%"}},
    {"explore", "", 0, "Find the lowest isolation level that your transactions need", in::explore, run_explore,
     {"--load shop.dump -f checkout.sql -f refund.sql",
      "--task smallbank -o found.spec",
      "--setup tables.sql -f book.sql --isolation read_committed --require anomalies=0"}},
    {"anomalies", "[NAME]", 1, "Show which anomalies each level allows, or the steps of one", in::anomalies, run_anomalies,
     {"P4 --isolation read_committed,repeatable_read"}},
    {"import", "LOG...", any, "Turn a server's log into scripts and a config file", in::import, run_import,
     {"postgresql.log -o shop/ --load shop.dump"}},
    {"record", "", 0, "Record a running application's requests, to find its races", in::record, run_record,
     {"--load shop.dump --app 'gunicorn shop.wsgi' --traffic 'pytest e2e/' -o recorded/"}},
    {"pgbench", "[DBNAME]", any, "Run a pgbench command line as pgbench would, and add percentiles and findings", in::pgbench, run_pgbench,
     {"-i -s 10 shop",
      "-c 16 -j 2 -T 60 -P 10 shop",
      "-n -f checkout.sql -c 16 -T 10 --max-tries 10 --isolation all shop"}},
    {"watch", "", 0, "Sample a server's wait events while some other load runs", in::watch, run_watch,
     {"--dsn postgres://me@db/shop --duration 60s"}},
    {"drop", "", 0, "Remove what pgconc left on a server", in::drop, run_drop,
     {"--dsn postgres://me@db/shop"}},
    {"generate", "man|bash|zsh", 1, "Print the man page, or a shell completion script", 0, run_generate,
     {"bash > pgconc.bash"}},
  };
  // clang-format on
  return all;
}

int run(const Strings& arguments) {
  // A closed pipe must be an error that can be handled, not a death that leaves tables behind.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::unique_ptr<bench::LoadProcesses> processes;
  const auto status = static_cast<int>(dispatch_and_report(arguments, processes));
  if (processes) processes->leave(status);
  return status;
}

}  // namespace pgconc::cli
