#include "options.hpp"

#include <utility>

namespace pgconc::cli {
namespace {

using Group = plan::HelpHeading;
constexpr bool variant = true;

/// Stands for the options of these axes, until `with_axes` puts them in its place.
Option axes_of(Group group) {
  return {"", "", "", "", false, group};
}

std::vector<OptionGroup> with_axes(std::vector<OptionGroup> groups) {
  for (OptionGroup& group : groups) {
    for (const Option& option : std::exchange(group.options, {})) {
      if (option.axes == Group::none) group.options.push_back(option);
      for (const plan::Axis& axis : plan::axes()) {
        if (axis.option.group != option.axes) continue;
        group.options.push_back({axis.option_name(), axis.option.aliases,
                                 axis.is(plan::Axis::on_or_off) ? switch_list : "LIST",
                                 axis.option.help, variant});
      }
    }
  }
  return groups;
}

}  // namespace

const std::vector<OptionGroup>& option_groups() {
  // clang-format off
  static const std::vector<OptionGroup> groups = with_axes({
    {"What to run (a LIST has commas; each combination of values is one cell)", {
      {"task", "", "LIST", "Built-in tasks (see pgconc list) or .sql files [classic]", variant},
      axes_of(Group::work),
      {"level", "", "SCRIPT=LIST", "One script's level in a mix: checkout=serializable", variant},
      {"study", "", "NAME", "A built-in experiment; see pgconc list"},
      {"config", "", "FILE", "A TOML file whose keys are these options"},
      {"dry-run", "", "", "List the cells, and run nothing"},
    }},
    {"Load", {
      axes_of(Group::load),
      {"transactions", "-t", "N", "Transactions for each client [1]", variant},
      {"duration", "-T,--time", "TIME", "The length of each run, in place of -t: 500ms, 30s, 2h", variant},
      {"warmup", "", "TIME", "Run this long before --duration starts, without measuring", variant},
      {"repetitions", "", "N", "Runs of each cell; the cells take turns [3]"},
      {"precision", "", "PERCENT", "Add runs until each cell's tps is this precise: 2%"},
      {"max-repetitions", "", "N", "The most runs that --precision gives a cell [30]"},
      {"seed", "--random-seed", "N", "Seed for random inputs, to repeat an earlier benchmark"},
    }},
    {"Client", {
      axes_of(Group::client),
      {"max-tries", "", "N", "Give up after N tries of a transaction [0: no limit]", variant},
      {"deadline", "", "TIME", "Retry no later than TIME after the transaction was due", variant},
    }},
    {"Settings and durability", {
      {"set", "", "NAME=LIST", "A server setting: commit_delay=0,500,1000", variant},
      {"tune", "", "NAME=LOW..HIGH", "Find a setting's fastest value that meets --require, or the highest rate, clients, connections or scale"},
      axes_of(Group::settings),
    }},
    {"Events during a run", {
      {"at", "", "TIME=WHAT", "At that time of each run: a script, crash or failover", variant},
      axes_of(Group::events),
      {"reconnect-wait", "", "TIME", "How long to try to connect again after a failure [30s]", variant},
    }},
    {"A simulated network and disk (0 is off)", {
      axes_of(Group::simulation),
    }},
    {"Your own scripts, in pgbench's language", {
      {"file", "-f", "FILE[@WEIGHT]", "Your script. Repeat the option to run a mix of scripts", variant},
      {"name", "", "NAME", "The name of the mix in reports [its files' names]"},
      {"define", "-D", "NAME=LIST", "Sets the variable :NAME", variant},
      {"setup", "", "FILE", "Creates tables in --schema before each run", variant},
      {"reset", "", "FILE", "Runs between runs; --setup then runs once", variant},
      {"check", "", "FILE", "Queries that must return true; may use :committed", variant},
      {"expect", "", "SQLSTATE", "Counts this error as an intended rollback", variant},
      {"per-statement", "-r,--report-per-command", "", "Latency and retries of each statement"},
      {"no-vacuum", "-n", "", "Does nothing; accepted because pgbench has it"},
    }},
    {"Your own data, in a private copy that is fresh for each run", {
      {"load", "", "FILE", "A pg_dump file or a psql script"},
      {"copy-from", "", "DSN", "A live database, which is only read"},
    }},
    {"Target (by default a throwaway cluster, unless PGHOST or similar is set)", {
      {"dsn", "", "DSN", "A URI or a conninfo string; repeat it to compare servers"},
      {"admin-dsn", "", "DSN", "If --dsn is a pooler: a direct connection for set-up and checks"},
      {"host", "-h", "HOST", "Host, or the folder of a socket"},
      {"port", "-p", "PORT", "Port"},
      {"user", "-U,--username", "NAME", "Role"},
      {"pass", "", "PASSWORD", "Password; ~/.pgpass keeps it out of the process list"},
      {"dbname", "-d,--db", "NAME", "Database"},
      {"schema", "", "NAME", "Where pgconc's tables go [pgconc]"},
      {"keep-schema", "", "", "Leave the tables; pgconc drop removes them"},
      {"test-connection", "", "", "Connect, print which server answered, and exit"},
      {"yes", "", "", "Do not ask before writing to your tables, or using a remote PGHOST"},
      {"local", "", "", "Use a throwaway cluster even if PGHOST or similar is set"},
      {"pg-bin", "", "LIST", "PostgreSQL's bin folder. List several to compare versions"},
      {"data-dir", "", "FOLDER", "Put the throwaway cluster in a new folder below this one"},
    }},
    {"Output", {
      {"output", "-o", "FILE", "Also write .json, .csv, .md, .txt, .html, .ods or .xlsx"},
      {"format", "", "NAME", "Format of standard output: table, json, csv, markdown [table]"},
      {"details", "", "", "Print every table and note, not only the summary"},
      {"baseline", "", "NAME", "Compare the other cells with a task, a level or AXIS=VALUE"},
      {"require", "", "LIMITS", "Exit with 3 unless each cell meets 'p99<50ms,failed<0.1%'"},
      {"sample-interval", "", "TIME", "Time between samples of wait events; 0 for none [automatic]"},
      {"progress", "-P", "SECONDS", "Print tps, p99, retries and failures this often during a run"},
      {"log", "-l", "", "Write a line for each transaction to a file, in pgbench's format"},
      {"log-prefix", "", "FILE", "The start of that file's name [pgbench_log]"},
      {"sampling-rate", "", "SHARE", "Log only this share of the transactions, as in 0.01"},
      {"aggregate-interval", "", "N", "Log a line for each N seconds instead"},
      {"quiet", "-q", "", "Do not show progress"},
      {"verbose", "", "", "Say what each run did"},
    }},
    {"The search (pgconc explore)", {
      {"budget", "", "TIME", "The longest time to search for, without set-up [30s]"},
      {"max-schedules", "", "N", "Also stop after N schedules, serial ones included"},
      {"max-transactions", "", "N", "The most transactions in a schedule: 2, 3 or 4 [4]"},
      {"show-values", "", "", "Show and save text from your data, in place of placeholders"},
    }, false},
    {"A gate for CI, on --baseline or on compare (the exit status is 3 if it fails)", {
      {"fail-on-regression", "", "N%", "Fail if a cell broke, or is clearly slower by N% (by p99 with --rate)"},
      {"fail-on-latency", "", "N%", "Fail if a cell broke, or its p99 clearly rose by N%"},
      {"fail-on-unmatched", "", "", "Fail if a cell has no partner, as after a rename"},
    }},
    {"Reading a log (pgconc import)", {
      {"log-line-prefix", "", "TEXT", "The server's log_line_prefix, if it is not a usual one"},
      {"only-database", "", "LIST", "Only the sessions in these databases"},
      {"only-user", "", "LIST", "Only the sessions of these roles"},
      {"only-application", "", "LIST", "Only the sessions with one of these application names"},
      {"since", "", "TIME", "Only transactions from this time on: '2025-03-01 14:00'"},
      {"until", "", "TIME", "Only transactions before this time"},
    }, false},
  });
  // clang-format on
  return groups;
}

Strings all_options() {
  Strings names;
  for (const OptionGroup& group : option_groups()) {
    for (const Option& option : group.options) names.emplace_back(option.name);
  }
  return names;
}

Strings benchmark_options() {
  Strings names;
  for (const OptionGroup& group : option_groups()) {
    if (!group.for_benchmark) continue;
    for (const Option& option : group.options) names.emplace_back(option.name);
  }
  return names;
}

Strings explore_options() {
  return {"task",          "isolation",
          "level",         "rows",
          "scale",         "config",
          "seed",          "protocol",
          "set",           "file",
          "name",          "define",
          "setup",         "check",
          "expect",        "load",
          "copy-from",     "schema",
          "keep-schema",   "local",
          "pg-bin",        "data-dir",
          "require",       "budget",
          "max-schedules", "max-transactions",
          "show-values"};
}

Strings target_options() {
  return {"dsn", "admin-dsn", "host", "port", "user", "pass", "dbname", "yes"};
}

Strings output_options() {
  return {"output", "format", "details", "quiet", "verbose"};
}

Strings gate_options() {
  return {"fail-on-regression", "fail-on-latency", "fail-on-unmatched"};
}

Strings import_options() {
  Strings names = target_options();
  names.insert(names.end(),
               {"output", "load", "pg-bin", "data-dir", "log-line-prefix", "only-database",
                "only-user", "only-application", "since", "until", "quiet", "verbose"});
  return names;
}

const Option* find_option(std::string_view name) {
  for (const OptionGroup& group : option_groups()) {
    for (const Option& option : group.options) {
      if (option.name == name) return &option;
    }
  }
  return nullptr;
}

}  // namespace pgconc::cli
