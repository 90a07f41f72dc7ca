#pragma once

#include "option.hpp"
#include "parsers.hpp"
#include "pgconc/analysis/requirements.hpp"
#include "pgconc/import/import.hpp"
#include "pgconc/report/report.hpp"

/// Every option of pgconc's own command line, and so every key of config files. An option joins the
/// table when its constant is initialized, which C++ does in the order of this file. The `bool`
/// constants exist only to take their place in that order.
namespace pgconc::cli::option {

inline constexpr unsigned of_task = per_variant | names_task;
inline constexpr unsigned of_load = per_variant | shapes_load;
inline constexpr unsigned of_named_axis = per_variant | repeats | by_name;

// clang-format off
inline const bool work = heading("What to run (a LIST has commas; each combination of values is one cell)");
inline const auto task = declare({"task", "", "LIST", "Built-in tasks (see pgconc list) or .sql files [classic]", of_task});
inline const bool explored_task = reword(task, in::explore, "Built-in tasks (see pgconc list) or .sql files");
inline const bool work_axes = declare_axes(plan::HelpHeading::work);
inline const auto level = declare<parse_level>({"level", "", "SCRIPT=LIST", "One script's level in a mix: checkout=serializable", of_named_axis | merges, in::explore});
inline const auto study = declare({"study", "", "NAME", "A built-in experiment; see pgconc list"});
inline const auto config = declare({"config", "", "FILE", "A TOML file whose keys are these options", is_input, in::table_makers | in::watch | in::drop});
inline const auto dry_run = declare({"dry-run", "", "", "List the cells, and run nothing"});

inline const bool loading = heading("Load");
inline const bool load_axes = declare_axes(plan::HelpHeading::load);
inline const auto transactions = declare<count_in<1, 1'000'000'000'000>>({"transactions", "-t", "N", "Transactions for each client [1]", of_load});
inline const auto duration = declare<parse_seconds>({"duration", "-T,--time", "TIME", "The length of each run, in place of -t: 500ms, 30s, 2h", of_load});
inline const bool watched_time = reword(duration, in::watch, "How long to watch: 30s, 2h [until Ctrl-C]");
inline const auto warmup = declare<parse_duration>({"warmup", "", "TIME", "Run this long before --duration starts, without measuring", of_load});
inline const auto repetitions = declare<count_in<1, 100'000>>({"repetitions", "", "N", "Runs of each cell; the cells take turns [3, more if noisy]", shapes_load});
inline const auto precision = declare<parse_margin>({"precision", "", "PERCENT", "Add runs until each cell's tps is this precise: 2%", shapes_load});
inline const auto max_repetitions = declare<count_in<1, 100'000>>({"max-repetitions", "", "N", "The most runs that --precision gives a cell [30]", shapes_load});
inline const auto seed = declare<count_in<0, largest_seed>>({"seed", "--random-seed", "N", "Seed for random inputs, to repeat an earlier benchmark"});

inline const bool client = heading("Client");
inline const bool client_axes = declare_axes(plan::HelpHeading::client);
inline const auto max_tries = declare<count_in<0, 1'000'000'000>>({"max-tries", "", "N", "Give up after N tries of a transaction [0: no limit]", of_load});
inline const auto deadline = declare<parse_positive_duration>({"deadline", "", "TIME", "Retry no later than TIME after the transaction was due", of_load});

inline const bool server_settings = heading("Settings and durability");
inline const auto set = declare<parse_set>({"set", "", "NAME=LIST", "A server setting: commit_delay=0,500,1000", of_named_axis | merges | shapes_load, in::explore});
inline const auto tune = declare<parse_range>({"tune", "", "NAME=LOW..HIGH", "Find a setting's fastest value that meets --require, the highest rate, clients, connections or scale, or the best pool_size"});
inline const bool setting_axes = declare_axes(plan::HelpHeading::settings);

inline const bool events = heading("Events during a run");
inline const auto at = declare<parse_event>({"at", "", "TIME=WHAT", "At that time of each run: a script, crash or failover", of_named_axis});
inline const bool event_axes = declare_axes(plan::HelpHeading::events);
inline const auto reconnect_wait = declare<parse_seconds>({"reconnect-wait", "", "TIME", "How long to try to connect again after a failure [30s]", of_load});

inline const bool simulation = heading("A simulated network and disk (0 is off)");
inline const bool simulation_axes = declare_axes(plan::HelpHeading::simulation);

inline const bool scripts = heading("Your own scripts, in pgbench's language");
inline const auto file = declare({"file", "-f", "FILE[@WEIGHT]", "Your script. Repeat the option to run a mix of scripts", of_task | repeats | is_input, in::explore});
inline const auto name = declare({"name", "", "NAME", "The name of the mix in reports [its files' names]", names_task, in::explore});
inline const auto define = declare<parse_define>({"define", "-D", "NAME=LIST", "Sets the variable :NAME", of_named_axis | merges | shapes_load, in::explore});
inline const auto setup = declare({"setup", "", "FILE", "Creates tables in --schema before each run", of_task | is_input});
inline const bool explored_setup = reword(setup, in::explore, "Creates the tables, in --schema");
inline const auto reset = declare({"reset", "", "FILE", "Runs between runs; --setup then runs once", of_task | is_input});
inline const auto check = declare({"check", "", "FILE", "Queries that must return true; may use :committed", of_task | repeats | is_input, in::explore});
inline const auto expect = declare<parse_sqlstate>({"expect", "", "SQLSTATE", "Counts this error as an intended rollback", of_task | commas, in::explore});
inline const auto per_statement = declare({"per-statement", "-r,--report-per-command", "", "Latency and retries of each statement", shapes_load});
inline const auto no_vacuum = declare({"no-vacuum", "-n", "", "Does nothing; accepted because pgbench has it"});

inline const bool data = heading("Your own data, in a private copy that is fresh for each run");
inline const auto load = declare({"load", "", "FILE", "A pg_dump file or a psql script", is_input, in::explore});
inline const auto copy_from = declare({"copy-from", "", "DSN", "A live database, which is only read", 0, in::explore});

inline const bool application = heading("Your running application (pgconc record)", in::record | in::benchmark | in::explore);
inline const auto app = declare({"app", "", "COMMAND", "Starts it in the foreground. It gets PORT and DATABASE_URL"});
inline const auto traffic = declare({"traffic", "", "COMMAND", "Uses it. It gets APP_URL and CLIENT_ID [you, in a browser]"});
inline const auto app_folder = declare({"app-folder", "", "FOLDER", "Where both commands run [the current folder]"});
inline const auto probe = declare<parse_probe>({"probe", "", "PATH", "A page that makes the application connect, if / does not"});

inline const bool target = heading("Target (by default a throwaway cluster, unless PGHOST or similar is set)");
inline const auto dsn = declare({"dsn", "", "DSN", "A URI or a conninfo string; repeat it to compare servers", repeats | names_server, in::server_users});
inline const auto admin_dsn = declare({"admin-dsn", "", "DSN", "If --dsn is a pooler: a direct connection for set-up and checks", repeats, in::server_users});
inline const auto host = declare<parse_host>({"host", "-h", "HOST", "Host, or the folder of a socket", names_server, in::server_users});
inline const auto port = declare<parse_ports>({"port", "-p", "PORT", "Port", names_server, in::server_users});
inline const auto user = declare({"user", "-U,--username", "NAME", "Role", names_server, in::server_users});
inline const auto pass = declare({"pass", "", "PASSWORD", "Password; ~/.pgpass keeps it out of the process list", names_server, in::server_users});
inline const auto dbname = declare({"dbname", "-d,--db", "NAME", "Database", names_server, in::server_users});
inline const auto schema = declare<parse_schema>({"schema", "", "NAME", "Where pgconc's tables go [pgconc]", 0, in::table_makers | in::drop});
inline const auto keep_schema = declare({"keep-schema", "", "", "Leave the tables; pgconc drop removes them", 0, in::table_makers});
inline const auto test_connection = declare({"test-connection", "", "", "Connect, print which server answered, and exit"});
inline const auto yes = declare({"yes", "", "", "Do not ask before writing to your tables, using a remote PGHOST, or running a config file's commands", 0, in::server_users});
inline const auto local = declare({"local", "", "", "Use a throwaway cluster even if PGHOST or similar is set", 0, in::table_makers});
inline const auto pg_bin = declare({"pg-bin", "", "LIST", "PostgreSQL's bin folder. List several to compare versions", 0, in::table_makers | in::import | in::record});
inline const auto data_dir = declare({"data-dir", "", "FOLDER", "Put the throwaway cluster in a new folder below this one", 0, in::table_makers | in::import | in::record});

inline const bool outputs = heading("Output");
inline const auto output = declare<report::format_of_path>({"output", "-o", "FILE", "Also write .json .csv .md .txt .html .ods .xlsx or .xml", repeats, in::reporters & ~in::explore});
inline const bool explored_output = reword(output, in::explore, "Also write .json, .csv, .md, .txt, .html, .ods, .xlsx, .xml for JUnit, .toml for --accept, or .spec for isolationtester");
inline const auto format = declare<report::parse_format>({"format", "", "NAME", "Format of standard output: table, json, csv, markdown [table]", 0, in::reporters});
inline const auto details = declare({"details", "", "", "Print every table and note, not only the summary", 0, in::reporters});
inline const auto baseline = declare({"baseline", "", "NAME", "Compare the other cells with a task, a level or AXIS=VALUE", 0, in::report});
inline const auto require = declare<analysis::parse_requirements>({"require", "", "LIMITS", "Exit with 3 unless each cell meets 'p99<50ms,failed<0.1%'", repeats, in::report});
inline const bool explored_limits = reword(require, in::explore, "Exit with 3 unless each level meets 'anomalies=0,deadlocks=0,failed=0'");
inline const auto sample_interval = declare<parse_sample_interval>({"sample-interval", "", "TIME", "Time between samples of wait events; 0 for none [automatic]", shapes_load, in::watch});
inline const auto progress = declare<parse_progress_interval>({"progress", "-P", "SECONDS", "Print tps, p99, retries and failures this often during a run"});
inline const auto log = declare({"log", "-l", "", "Write a line for each transaction to a file, in pgbench's format"});
inline const auto log_prefix = declare({"log-prefix", "", "FILE", "The start of that file's name [pgbench_log]"});
inline const auto sampling_rate = declare<parse_share>({"sampling-rate", "", "SHARE", "Log only this share of the transactions, as in 0.01"});
inline const auto aggregate_interval = declare<parse_whole_seconds>({"aggregate-interval", "", "N", "Log a line for each N seconds instead"});
inline const auto quiet = declare({"quiet", "-q", "", "Do not show progress", 0, in::pgconc});
inline const auto verbose = declare({"verbose", "", "", "Say what each run did", 0, in::reporters | in::import});

inline const bool search = heading("The search (pgconc explore)", in::explore);
inline const auto budget = declare<parse_seconds>({"budget", "", "TIME", "The longest time to search for, without set-up [30s; 5m in all for an application]"});
inline const auto max_schedules = declare<count_in<1, 1'000'000'000>>({"max-schedules", "", "N", "Also stop after N schedules, serial ones included"});
inline const auto max_transactions = declare<count_in<2, 4>>({"max-transactions", "", "N", "The most transactions in a schedule: 2, 3 or 4 [4]"});
inline const auto workers = declare<count_in<1, 64>>({"workers", "", "N", "Searches at once, each on a copy of the data [one for each core]"});
inline const auto migration = declare({"migration", "", "FILE", "Also play this against each script, for deadlocks and errors", is_input});
inline const bool search_seed = reword(seed, in::explore, "Seed of the search, to repeat an earlier one");
inline const auto show_values = declare({"show-values", "", "", "Show and save text from your data, in place of placeholders"});

inline const bool known = heading("Known findings of pgconc explore", in::explore | in::report);
inline const auto accept = declare({"accept", "", "FILE", "Findings and untested scripts that change no exit status; -o FILE.toml writes it", is_input});

inline const bool gate = heading("A gate for CI, on --baseline or on compare (the exit status is 3 if it fails)", in::benchmark | in::report | in::compare);
inline const auto fail_on_regression = declare<parse_slowdown>({"fail-on-regression", "", "N%", "Fail if a cell broke, or is clearly slower by N% (by p99 with --rate)"});
inline const auto fail_on_latency = declare<parse_percentage>({"fail-on-latency", "", "N%", "Fail if a cell broke, or its p99 clearly rose by N%"});
inline const auto fail_on_unmatched = declare({"fail-on-unmatched", "", "", "Fail if a cell is on one side only, as after a rename"});

inline const bool importing = heading("Reading a log (pgconc import)", in::import);
inline const auto output_folder = declare({"output", "-o", "FOLDER", "Where the scripts, their values and pgconc.toml go"});
inline const bool schema_dump = reword(load, in::import, "A dump from after the log, to read the schema from");
inline const auto start = declare({"start", "", "FILE", "A dump from before the log, to learn what its reads returned", is_input});
inline const auto log_line_prefix = declare<import::check_line_prefix>({"log-line-prefix", "", "TEXT", "The server's log_line_prefix, if it is not a usual one"});
inline const auto sampled = declare<parse_share>({"sampled", "", "SHARE", "The server's log_transaction_sample_rate, as 0.1"});
inline const auto only_database = declare({"only-database", "", "LIST", "Only the sessions in these databases"});
inline const auto only_user = declare({"only-user", "", "LIST", "Only the sessions of these roles"});
inline const auto only_application = declare({"only-application", "", "LIST", "Only the sessions with one of these application names"});
inline const auto since = declare<import::parse_time>({"since", "", "TIME", "Only transactions from this time on: '2025-03-01 14:00'"});
inline const auto until = declare<import::parse_time>({"until", "", "TIME", "Only transactions before this time"});

inline const bool recording = heading("Recording", in::record);
inline const bool recorded_dump = reword(load, in::record, "The rows to start from: a pg_dump file or a psql script [none]");
inline const auto recording_folder = declare({"output", "-o", "FOLDER", "Where the requests and pgconc.toml go"});
// clang-format on

// The options of those axes that commands also read singly.
inline const Option isolation = option_of(plan::axis_named(plan::isolation_axis));
inline const Option threads = option_of(plan::axis_named("threads"));
inline const Option clients = option_of(plan::axis_named("clients"));
inline const Option rate = option_of(plan::axis_named("rate"));

}  // namespace pgconc::cli::option
