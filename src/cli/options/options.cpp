#include "options.hpp"

namespace pgconc::cli {

const std::vector<OptionGroup>& option_groups() {
  constexpr bool variant = true;
  // clang-format off
  static const std::vector<OptionGroup> groups = {
    {"What to run (a LIST is comma-separated, and every combination runs)", {
      {"task", "", "LIST", "Tasks, groups or .sql files; see pgconc list [classic]", variant},
      {"isolation", "", "LIST", "read_committed, repeatable_read, serializable [all]", variant},
      {"rows", "", "LIST", "Rows in a task's table; :rows in scripts [100]", variant},
      {"scale", "-s", "LIST", "Branches of 100,000 accounts, or warehouses; :scale [1]", variant},
      {"study", "", "NAME", "A built-in experiment; see pgconc list"},
      {"config", "", "FILE", "A TOML file whose keys are these options"},
      {"dry-run", "", "", "List the cells, and run nothing"},
    }},
    {"Load", {
      {"threads", "-j,--jobs", "LIST", "OS threads, a client each [100]; with --clients, event loops", variant},
      {"clients", "-c,--client", "LIST", "Clients on the event loop, which is the lighter scheduler", variant},
      {"connections", "", "LIST", "Size of the shared pool [10; with --clients, one each]", variant},
      {"transactions", "-t", "N", "Transactions for each client [1]", variant},
      {"duration", "-T,--time", "TIME", "Run for a time instead: 500ms, 30s, 2h", variant},
      {"warmup", "", "TIME", "Load before --duration that is not measured", variant},
      {"rate", "-R", "LIST", "Poisson arrivals a second, all clients together", variant},
      {"pacing", "", switch_list, "For tpcc: ten terminals a warehouse, which key and think", variant},
      {"repetitions", "", "N", "Runs of each cell, interleaved [3]"},
      {"precision", "", "PERCENT", "Run until each 95% interval of tps is this tight: 2%"},
      {"max-repetitions", "", "N", "The most runs that --precision gives a cell [30]"},
      {"seed", "--random-seed", "N", "Repeats the inputs of an earlier run"},
    }},
    {"Client", {
      {"max-tries", "", "N", "Give up after N tries of a transaction [0: no limit]", variant},
      {"deadline", "", "TIME", "Retry no later than TIME after the transaction was due", variant},
      {"backoff", "", "LIST", "Before a retry: none, jitter, jitter:5ms..200ms [none]", variant},
      {"protocol", "-M", "LIST", "prepared, extended, simple [prepared]", variant},
      {"style", "", "LIST", "interactive, pipeline, function, batch [interactive]", variant},
      {"batch-size", "", "LIST", "Transactions in a batch; -t then counts batches [1000]", variant},
    }},
    {"Settings and durability", {
      {"set", "", "NAME=LIST", "A server setting: commit_delay=0,500,1000", variant},
      {"tune", "", "NAME=LOW..HIGH", "Search a setting for the best throughput, within --require"},
      {"unlogged", "", switch_list, "Make the task's tables unlogged", variant},
      {"replicas", "", "LIST", "Synchronous standbys of the throwaway cluster [0]", variant},
    }},
    {"A simulated network and disk (0 is off)", {
      {"rtt", "", "LIST", "Time that a relay adds to each round trip: 0,1ms,10ms", variant},
      {"flush-latency", "", "LIST", "The least time of a flush in the throwaway cluster: 1.2ms", variant},
      {"flush-iops", "", "LIST", "The most flushes a second in the throwaway cluster: 1000", variant},
    }},
    {"Your own scripts, in pgbench's language", {
      {"file", "-f", "FILE[@WEIGHT]", "A script; several form one mix", variant},
      {"define", "-D", "NAME=LIST", "Sets the variable :NAME", variant},
      {"setup", "", "FILE", "Creates tables in --schema before each run", variant},
      {"reset", "", "FILE", "Runs between runs; --setup then runs once", variant},
      {"check", "", "FILE", "Queries that must return true; may use :committed", variant},
      {"expect", "", "SQLSTATE", "Counts this error as an intended rollback", variant},
      {"per-statement", "-r,--report-per-command", "", "Latency and retries of each statement"},
      {"no-vacuum", "-n", "", "Accepted for pgbench's sake, and changes nothing"},
    }},
    {"Your own data, in a private copy that is fresh for each run", {
      {"load", "", "FILE", "A pg_dump file or a psql script"},
      {"copy-from", "", "DSN", "A live database, which is only read"},
    }},
    {"Target (with none, and no PGHOST or the like, a throwaway cluster)", {
      {"dsn", "", "DSN", "A URI or a conninfo string; repeat it to compare servers"},
      {"admin-dsn", "", "DSN", "For set-up, checks and sampling, past a pooler; one for each --dsn"},
      {"host", "-h", "HOST", "Host, or the folder of a socket"},
      {"port", "-p", "PORT", "Port"},
      {"user", "-U,--username", "NAME", "Role"},
      {"pass", "", "PASSWORD", "Password; ~/.pgpass keeps it out of the process list"},
      {"dbname", "-d,--db", "NAME", "Database"},
      {"schema", "", "NAME", "Where pgconc's tables go [pgconc]"},
      {"keep-schema", "", "", "Leave the tables; pgconc drop removes them"},
      {"test-connection", "", "", "Connect, say to what, and run nothing"},
      {"yes", "", "", "Do not ask before writing to your tables, or using a remote PGHOST"},
      {"local", "", "", "Use a throwaway cluster whatever the environment says"},
      {"pg-bin", "", "LIST", "Folders with initdb and postgres: a throwaway cluster for each"},
      {"data-dir", "", "FOLDER", "Put the throwaway cluster in a new folder below this one"},
    }},
    {"Output", {
      {"output", "-o", "FILE", "Also write .json, .csv, .md, .txt, .html, .ods or .xlsx"},
      {"format", "", "NAME", "Of standard output: table, json, csv, markdown [table]"},
      {"baseline", "", "NAME", "Compare the other cells with a task, a level or AXIS=VALUE"},
      {"require", "", "LIMITS", "Exit with 3 unless each cell meets 'p99<50ms,failed<0.1%'"},
      {"sample-interval", "", "TIME", "Between samples of wait events; 0 for none [to suit the run]"},
      {"quiet", "-q", "", "No progress"},
      {"verbose", "", "", "Say what each run did"},
    }},
    {"Options of this command", {
      {"fail-on-regression", "", "N%", "Exit with 3 if a cell broke, or is clearly slower by N%"},
    }},
  };
  // clang-format on
  return groups;
}

Strings benchmark_options() {
  Strings names;
  for (const OptionGroup& group : option_groups()) {
    if (&group == &option_groups().back()) break;
    for (const Option& option : group.options) names.emplace_back(option.name);
  }
  return names;
}

Strings target_options() {
  return {"dsn", "admin-dsn", "host", "port", "user", "pass", "dbname", "yes"};
}

Strings output_options() {
  return {"output", "format", "quiet", "verbose"};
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
