#include "command_line.hpp"

#include <fmt/core.h>
#include <getopt.h>

#include "pgconc/db/target.hpp"

namespace pgconc::cli::pgbench {
namespace {

struct FlagGroup {
  enum class Mode { initializing, running, both };

  std::string_view title;
  Mode mode;
  std::vector<Option> flags;
};
using Mode = FlagGroup::Mode;

const std::vector<FlagGroup>& flag_groups() {
  // clang-format off
  static const std::vector<FlagGroup> groups = {
    {"Creating the tables", Mode::initializing, {
      {"initialize", "-i", "", "Drop the pgbench_* tables, and create and fill new ones"},
      {"init-steps", "-I", "LETTERS", "d drops, t creates, g fills (G on the server), v vacuums, p adds primary keys, f foreign keys [dtgvp]"},
      {"fillfactor", "-F", "N", "How full their pages get, from 10 to 100 [100]"},
      {"quiet", "-q", "", "Show progress only every 5 seconds"},
      {"foreign-keys", "", "", "Add the step f"},
      {"partitions", "", "N", "Split pgbench_accounts into N partitions [0]"},
      {"partition-method", "", "NAME", "range or hash [range]"},
      {"tablespace", "", "NAME", "Where the tables go"},
      {"index-tablespace", "", "NAME", "Where their indexes go"},
      {"unlogged-tables", "", "", "Make the tables unlogged"},
    }},
    {"What to run (repeat these for a mix)", Mode::running, {
      {"builtin", "-b", "NAME[@WEIGHT]", "tpcb-like, simple-update, select-only, or list [tpcb-like]"},
      {"file", "-f", "FILE[@WEIGHT]", "Your script"},
      {"skip-some-updates", "-N", "", "The same as -b simple-update"},
      {"select-only", "-S", "", "The same as -b select-only"},
    }},
    {"The run", Mode::running, {
      {"client", "-c", "N", "Clients, each with a connection [1]"},
      {"jobs", "-j", "N", "Threads that share the clients [1]"},
      {"transactions", "-t", "N", "Transactions for each client [10]"},
      {"time", "-T", "SECONDS", "The length of the run, in place of -t"},
      {"rate", "-R", "N", "Start this many transactions per second, at random times"},
      {"latency-limit", "-L", "MS", "Count slower transactions as late. With -R, skip those that would start later"},
      {"protocol", "-M", "NAME", "simple, extended or prepared [simple]"},
      {"connect", "-C", "", "Open a new connection for each transaction"},
      {"define", "-D", "NAME=VALUE", "Sets the variable :NAME"},
      {"max-tries", "", "N", "Tries of a script that meets a serialization failure or deadlock; 0 for no limit [1]"},
      {"random-seed", "", "SEED", "A number, time or rand [time]"},
      {"vacuum-all", "-v", "", "Also vacuum pgbench_accounts before the run"},
      {"exit-on-abort", "", "", "End the run as soon as an error ends a client"},
    }},
    {"Output", Mode::running, {
      {"progress", "-P", "SECONDS", "Print tps and latency this often"},
      {"progress-timestamp", "", "", "Give the time of each such line in seconds since 1970"},
      {"report-per-command", "-r", "", "Latency, failures and retries of each command"},
      {"failures-detailed", "", "", "Count serialization failures and deadlocks apart"},
      {"verbose-errors", "", "", "Print every error, also those that are retried"},
      {"log", "-l", "", "Write a line for each transaction to a file"},
      {"log-prefix", "", "PATH", "The start of that file's name [pgbench_log]"},
      {"sampling-rate", "", "SHARE", "Log only this share of the transactions, as in 0.01"},
      {"aggregate-interval", "", "N", "Log a line for each N seconds instead"},
    }},
    {"For both -i and a run", Mode::both, {
      {"scale", "-s", "N", "100,000 accounts each [1]. A run takes it only for your own scripts"},
      {"no-vacuum", "-n", "", "Do not vacuum. Without it, a run also empties pgbench_history first"},
      {"dbname", "-d", "NAME", "Database, URI or conninfo string"},
      {"host", "-h", "HOST", "Host, or the folder of a socket"},
      {"port", "-p", "PORT", "Port"},
      {"username", "-U", "NAME", "Role"},
      {"show-script", "", "NAME", "Print a built-in script, and exit"},
      {"debug", "", "", "Say what each run did. There is no trace of single commands"},
      {"version", "-V", "", "Print the version, and exit"},
    }},
    {"pgconc's additions", Mode::running, {
      {"isolation", "", "LIST", "Run at each of these levels, or at all [the server's default]"},
      {"repetitions", "", "N", "Runs at each level [1]"},
      {"output", "-o", "FILE", "Also write .json, .csv, .md, .txt, .html, .ods or .xlsx"},
      {"sample-interval", "", "TIME", "Time between samples of wait events; 0 for none [automatic]"},
      {"transport", "", "NAME", "direct, libpq or auto [auto]"},
    }},
  };
  // clang-format on
  return groups;
}

/// getopt_long is what pgbench reads with, so the same abbreviations and orders work.
class FlagReader {
 public:
  FlagReader() {
    for (const FlagGroup& group : flag_groups()) {
      for (const Option& flag : group.flags) {
        const int code =
            !flag.aliases.empty() ? flag.aliases[1] : 256 + static_cast<int>(flags_.size());
        flags_[code] = &flag;
        long_.push_back({flag.name.c_str(), flag.value.empty() ? no_argument : required_argument,
                         nullptr, code});
        if (!flag.aliases.empty()) (letters_ += flag.aliases[1]) += flag.value.empty() ? "" : ":";
      }
    }
    // These abbreviations are clear to pgbench, and pgconc's additions must not spoil them.
    for (const char* start : {"tr", "tra", "tran", "trans", "rep", "sa", "sam", "samp", "sampl"}) {
      option same = *std::find_if(long_.begin(), long_.end(), [&](const option& known) {
        return starts_with(known.name, start);
      });
      same.name = start;
      long_.push_back(same);
    }
    long_.push_back({});
  }

  Settings read(Strings words) const {
    words.insert(words.begin(), "pgbench");
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    const auto argc = static_cast<int>(argv.size());
    argv.push_back(nullptr);
    Settings settings;
    optind = 0;
    for (int code = 0;
         (code = getopt_long(argc, argv.data(), letters_.c_str(), long_.data(), nullptr)) != -1;) {
      if (code == ':' || code == '?') refuse(code, argv[optind - 1]);
      const Option& flag = *flags_.at(code);
      const Given given{flag.value.empty() ? "true" : optarg, "--" + flag.name, ""};
      settings.add(flag.name, given);
      if (contains(std::string_view("bfNS"), code)) settings.add("scripts", given);
    }
    for (; optind < argc; ++optind) {
      if (settings.has("dbname")) {
        throw UsageError(fmt::format("too many command-line arguments (first is \"{}\")",
                                     db::without_password(argv[optind])));
      }
      settings.add("dbname", {argv[optind], "the database's name", ""});
    }
    return settings;
  }

 private:
  [[noreturn]] void refuse(int code, const std::string& word) const {
    if (const auto known = flags_.find(optopt); known != flags_.end()) {
      throw UsageError(fmt::format("--{} {}", known->second->name,
                                   code == ':' ? "needs a value" : "takes no value"));
    }
    if (optopt != 0) throw UsageError(fmt::format("unknown option '-{:c}'; see --help", optopt));
    Strings names;
    for (const auto& entry : flags_) names.push_back("--" + entry.second->name);
    throw UsageError(unknown_name("option", split(word, '=')[0], names));
  }

  std::map<int, const Option*> flags_;
  std::vector<option> long_;
  std::string letters_ = ":";  ///< the colon keeps getopt_long from printing
};

void refuse_other_mode(const Settings& settings) {
  const bool initializes = settings.has("initialize");
  for (const FlagGroup& group : flag_groups()) {
    if (group.mode != (initializes ? Mode::running : Mode::initializing)) continue;
    for (const Option& flag : group.flags) {
      if (!settings.has(flag.name)) continue;
      throw UsageError(fmt::format("--{} cannot be used in {} mode", flag.name,
                                   initializes ? "initialization (-i)" : "benchmarking"));
    }
  }
}

}  // namespace

Settings read_command_line(const Strings& arguments) {
  Settings settings = FlagReader().read(arguments);
  refuse_other_mode(settings);
  return settings;
}

const OwnSyntax& syntax() {
  static const OwnSyntax own = [] {
    OwnSyntax made{{}, "0 done, 1 could not start, 2 an error ended a client, 130 interrupted."};
    for (const FlagGroup& group : flag_groups()) made.groups.push_back({group.title, group.flags});
    return made;
  }();
  return own;
}

}  // namespace pgconc::cli::pgbench
