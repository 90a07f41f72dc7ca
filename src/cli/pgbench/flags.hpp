#pragma once

#include "../options/request.hpp"

/// The options of `pgconc pgbench`. Those that mean what they mean to pgconc keep their constants.
namespace pgconc::cli::pgbench {

/// As in pgbench, text after the number is ignored, so "-L 50ms" works. Throws `UsageError`.
double leading_number(const std::string& text);

/// Reads a command line as pgbench does. Throws `UsageError`.
OptionValues read_command_line(const Strings& arguments);

namespace flag {

// clang-format off
inline const bool creating = heading("Creating the tables", in::pgbench_init);
inline const auto initialize = declare({"initialize", "-i", "", "Drop the pgbench_* tables, and create and fill new ones"});
inline const auto init_steps = declare({"init-steps", "-I", "LETTERS", "d drops, t creates, g fills (G on the server), v vacuums, p adds primary keys, f foreign keys [dtgvp]"});
inline const auto fillfactor = declare<count_in<10, 100>>({"fillfactor", "-F", "N", "How full their pages get, from 10 to 100 [100]"});
inline const bool less_progress = reword(option::quiet, in::pgbench_init, "Show progress only every 5 seconds");
inline const auto foreign_keys = declare({"foreign-keys", "", "", "Add the step f"});
inline const auto partitions = declare<count_in<0>>({"partitions", "", "N", "Split pgbench_accounts into N partitions [0]"});
inline const auto partition_method = declare({"partition-method", "", "NAME", "range or hash [range]"});
inline const auto tablespace = declare({"tablespace", "", "NAME", "Where the tables go"});
inline const auto index_tablespace = declare({"index-tablespace", "", "NAME", "Where their indexes go"});
inline const auto unlogged_tables = declare({"unlogged-tables", "", "", "Make the tables unlogged"});

inline const bool work = heading("What to run (repeat these for a mix)", in::pgbench_run);
inline const auto builtin = declare({"builtin", "-b", "NAME[@WEIGHT]", "tpcb-like, simple-update, select-only, or list [tpcb-like]", option::names_task});
inline const bool own_script = reword(option::file, in::pgbench_run, "Your script");
inline const auto skip_some_updates = declare({"skip-some-updates", "-N", "", "The same as -b simple-update", option::names_task});
inline const auto select_only = declare({"select-only", "-S", "", "The same as -b select-only", option::names_task});
/// No option itself. It has the values of the four above, in the order in which they were given.
inline const Option scripts{"scripts"};

inline const bool running = heading("The run", in::pgbench_run);
inline const auto client = declare<count_in<1, 262'143>>({"client", "-c", "N", "Clients, each with a connection [1]"});
inline const auto jobs = declare<count_in<1>>({"jobs", "-j", "N", "Threads that share the clients [1]"});
inline const auto transactions = declare<count_in<1>>({"transactions", "-t", "N", "Transactions for each client [10]"});
inline const auto time = declare<parse_whole_seconds>({"time", "-T", "SECONDS", "The length of the run, in place of -t"});
inline const auto rate = declare<leading_number>({"rate", "-R", "N", "Start this many transactions per second, at random times"});
inline const auto latency_limit = declare<leading_number>({"latency-limit", "-L", "MS", "Count slower transactions as late. With -R, skip those that would start later"});
inline const auto protocol = declare({"protocol", "-M", "NAME", "simple, extended or prepared [simple]", 0, 0, nullptr, plan::find_axis("protocol")});
inline const auto connect = declare({"connect", "-C", "", "Open a new connection for each transaction"});
inline const auto define = declare({"define", "-D", "NAME=VALUE", "Sets the variable :NAME"});
inline const auto max_tries = declare<count_in<0>>({"max-tries", "", "N", "Tries of a script that meets a serialization failure or deadlock; 0 for no limit [1]"});
inline const auto random_seed = declare({"random-seed", "", "SEED", "A number, time or rand [time]"});
inline const auto vacuum_all = declare({"vacuum-all", "-v", "", "Also vacuum pgbench_accounts before the run"});
inline const auto exit_on_abort = declare({"exit-on-abort", "", "", "End the run as soon as an error ends a client"});

inline const bool outputs = heading("Output", in::pgbench_run);
inline const auto progress = declare<parse_whole_seconds>({"progress", "-P", "SECONDS", "Print tps and latency this often"});
inline const auto progress_timestamp = declare({"progress-timestamp", "", "", "Give the time of each such line in seconds since 1970"});
inline const auto report_per_command = declare({"report-per-command", "-r", "", "Latency, failures and retries of each command"});
inline const auto failures_detailed = declare({"failures-detailed", "", "", "Count serialization failures and deadlocks apart"});
inline const auto verbose_errors = declare({"verbose-errors", "", "", "Print every error, also those that are retried"});
inline const bool logging = share({option::log, option::log_prefix, option::sampling_rate, option::aggregate_interval});

inline const bool both = heading("For both -i and a run", in::pgbench);
inline const auto scale = declare<count_in<1>>({"scale", "-s", "N", "100,000 accounts each [1]. A run takes it only for your own scripts"});
inline const bool vacuuming = reword(option::no_vacuum, in::pgbench, "Do not vacuum. Without it, a run also empties pgbench_history first");
inline const bool database = reword(option::dbname, in::pgbench, "Database, URI or conninfo string");
inline const auto host = declare({"host", "-h", "HOST", "Host, or the folder of a socket"});
inline const auto port = declare({"port", "-p", "PORT", "Port"});
inline const auto username = declare({"username", "-U", "NAME", "Role"});
inline const auto show_script = declare({"show-script", "", "NAME", "Print a built-in script, and exit"});
inline const auto debug = declare({"debug", "", "", "Say what each run did. There is no trace of single commands"});
inline const auto version = declare({"version", "-V", "", "Print the version, and exit"});

inline const bool additions = heading("pgconc's additions", in::pgbench_run);
inline const bool levels = reword(option::isolation, in::pgbench_run, "Run at each of these levels, or at all [the server's default]");
inline const bool runs = reword(option::repetitions, in::pgbench_run, "Runs at each level [1]");
inline const bool reporting = share({option::output, option::sample_interval});
inline const auto transport = declare({"transport", "", "NAME", "direct, libpq or auto [auto]", 0, 0, nullptr, plan::find_axis(plan::transport_axis)});
// clang-format on

}  // namespace flag
}  // namespace pgconc::cli::pgbench
