#include "translation.hpp"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <charconv>
#include <random>

#include "../options/job.hpp"
#include "../options/task_choice.hpp"
#include "../terminal/console.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/bench/environment.hpp"
#include "pgconc/plan/axis.hpp"

namespace pgconc::cli::pgbench {
namespace {

using workloads::pgbench::built_ins;
using workloads::pgbench::BuiltIn;

std::string environment_variable(const char* name) {
  return pq::or_empty(std::getenv(name));
}

/// Nothing where each run is to have a seed of its own.
std::optional<std::uint64_t> read_seed(const OptionValues& settings) {
  const Given given =
      settings.has(flag::random_seed)
          ? settings.last(flag::random_seed)
          : Given{environment_variable("PGBENCH_RANDOM_SEED"), "PGBENCH_RANDOM_SEED", ""};
  if (given.text.empty() && !settings.has(flag::random_seed)) return std::nullopt;
  std::uint64_t seed = 0;
  const char* const end = given.text.data() + given.text.size();
  if (given.text == "time") {
    seed = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  } else if (given.text == "rand") {
    std::random_device device;
    seed = std::uniform_int_distribution<std::uint64_t>()(device);
  } else if (const auto read = std::from_chars(given.text.data(), end, seed);
             read.ec != std::errc() || read.ptr != end) {
    given.fail(fmt::format("'{}' is not a whole number, time or rand", given.text));
  }
  print_requested(fmt::format("pgbench: setting random seed to {}", seed));
  return seed;
}

workloads::TaskSource read_scripts(const OptionValues& settings, PgbenchPlan& benchmark) {
  std::vector<Given> all = settings.all(flag::scripts);
  if (all.empty()) all.push_back({"tpcb-like", flag::builtin.dashed(), ""});
  std::vector<workloads::WeightedFile> scripts;
  std::int64_t total = 0;
  for (Given& given : all) {
    if (given.origin == flag::select_only.dashed()) given.text = "select-only";
    if (given.origin == flag::skip_some_updates.dashed()) given.text = "simple-update";
    workloads::WeightedFile& script = scripts.emplace_back();
    if (const std::size_t at = given.text.rfind('@'); at != std::string::npos) {
      script.weight = given.parse(
          [at](const std::string& text) { return parse_count(text.substr(at + 1), 0, INT32_MAX); });
      given.text.resize(at);
    }
    if (given.origin == option::file.dashed()) {
      benchmark.files.push_back(given.text == "-" ? "/dev/stdin" : given.text);
      script.file = {given.text, read_text_file(benchmark.files.back(), script::largest_file)};
      benchmark.titles.push_back(given.text);
    } else {
      const BuiltIn& built_in = find_built_in(given.text);
      benchmark.uses_built_in = true;
      script.file = {std::string(built_in.name), std::string(built_in.text)};
      benchmark.titles.push_back(built_in.title);
    }
    total += script.weight;
  }
  if (total == 0) throw UsageError("total script weight must not be zero");
  workloads::TaskSource task = users_task(std::move(scripts));
  task.driver = "pgbench";
  task.as_pgbench = {read_seed(settings), settings.has(flag::report_per_command)};
  return task;
}

plan::Limits limits_of(const OptionValues& settings, std::optional<Duration> latency_limit) {
  plan::Limits limits;
  limits.transactions = settings.get(flag::transactions).value_or(10);
  limits.duration = settings.get(flag::time);
  if (limits.duration && settings.has(flag::transactions))
    throw UsageError("specify either a number of transactions (-t) or a duration (-T), not both");
  limits.max_tries = settings.get(flag::max_tries).value_or(1);
  if (limits.max_tries == 0 && !limits.duration && !latency_limit)
    throw UsageError("--max-tries=0 sets no limit, so it needs --latency-limit or --time");
  limits.deadline = limits.most_lag = latency_limit;
  limits.on_error =
      settings.has(flag::exit_on_abort) ? plan::OnError::end_run : plan::OnError::end_client;
  limits.counts_each_client = limits.lets_finish = limits.leaves_prepared = true;
  // No client connects again, so only the figures that follow a run would wait for the server.
  limits.reconnect_wait = std::chrono::seconds(1);
  return limits;
}

Axes axes_of(const OptionValues& settings) {
  const std::int64_t clients = settings.get(flag::client).value_or(1);
  Axes axes = {{"clients", {clients}},
               {"threads", {std::min(settings.get(flag::jobs).value_or(1), clients)}},
               {"protocol", {"simple"}},
               {"rows", {plan::AxisValue()}}};
  if (settings.has(flag::connect)) axes["connect"] = {"on"};
  for (const Option& option : {flag::protocol, flag::transport}) {
    if (settings.has(option)) axes[option.name] = settings.last(option).parse(option.axis->parse);
  }
  if (settings.has(option::isolation)) axes["isolation"] = settings.axis_values(option::isolation);
  if (const std::optional<double> rate = settings.get(flag::rate)) {
    const Given exact{fmt::format("{}", *rate), flag::rate.dashed(), ""};
    axes["rate"] = exact.parse(option::rate.axis->parse);
  }
  for (const Given& given : settings.all(flag::define)) {
    const std::size_t equals = given.text.find('=');
    const std::string name = given.text.substr(0, equals);
    if (name.size() + 1 >= given.text.size() || !script::is_variable_name(name))
      given.fail(fmt::format("'{}' is not NAME=VALUE", given.text));
    axes[std::string(plan::define_prefix) + name] = {defined_value(given.text.substr(equals + 1))};
  }
  return axes;
}

std::optional<bench::TransactionLogOptions> log_of(const OptionValues& settings,
                                                   const plan::Limits& limits) {
  std::optional<bench::TransactionLogOptions> log = read_log(settings);
  if (!log) return log;
  if (log->interval && limits.duration && *limits.duration % *log->interval != Duration::zero())
    throw UsageError("--time must be a multiple of --aggregate-interval");
  log->names_failures = settings.has(flag::failures_detailed);
  log->leaves_out_connecting = !settings.has(flag::rate);
  return log;
}

}  // namespace

db::Target target_of(const OptionValues& settings) {
  db::Target target;
  target.set("fallback_application_name", "pgbench");
  for (const auto& [option, keyword] :
       {std::pair(flag::host, "host"), {flag::port, "port"}, {flag::username, "user"}}) {
    const std::string value = settings.text(option).value_or("");
    if (!value.empty()) target.set(keyword, value);
  }
  // pgbench takes no notice of -U here. A connection string wins over the options above.
  const passwd* const user = getpwuid(geteuid());
  std::string name = settings.text(option::dbname).value_or("");
  for (const char* variable : {"PGDATABASE", "PGUSER"}) {
    if (name.empty()) name = environment_variable(variable);
  }
  if (!settings.has(option::dbname) && name.empty() && user != nullptr) name = user->pw_name;
  if (!name.empty()) target.add(name);
  return target;
}

workloads::pgbench::Layout layout_of(const OptionValues& settings) {
  workloads::pgbench::Layout layout;
  std::string& steps = layout.steps;
  steps = replace_all(settings.text(flag::init_steps).value_or(steps), " ", "");
  if (steps.empty() || steps.find_first_not_of(workloads::pgbench::step_letters) != steps.npos) {
    throw UsageError(fmt::format("--init-steps: give one or more of the letters {}",
                                 workloads::pgbench::step_letters));
  }
  if (settings.has(option::no_vacuum)) steps = replace_all(steps, "v", "");
  if (settings.has(flag::foreign_keys) && !contains(steps, 'f')) steps += 'f';
  layout.scale = settings.get(flag::scale).value_or(1);
  layout.fillfactor = settings.get(flag::fillfactor).value_or(100);
  layout.unlogged = settings.has(flag::unlogged_tables);
  layout.partitions = settings.get(flag::partitions).value_or(0);
  layout.partition_method = to_lower(settings.text(flag::partition_method).value_or("range"));
  if (layout.partition_method != "range" && layout.partition_method != "hash")
    throw UsageError(unknown_name("partition method", layout.partition_method, {"range", "hash"}));
  if (layout.partitions == 0 && settings.has(flag::partition_method))
    throw UsageError("--partition-method needs --partitions above 0");
  layout.tablespace = settings.text(flag::tablespace);
  layout.index_tablespace = settings.text(flag::index_tablespace);
  return layout;
}

const BuiltIn& find_built_in(const std::string& name) {
  Strings names;
  std::vector<const BuiltIn*> found;
  for (const BuiltIn& built_in : built_ins()) {
    names.emplace_back(built_in.name);
    if (starts_with(built_in.name, name)) found.push_back(&built_in);
  }
  if (found.size() != 1) throw UsageError(unknown_name("built-in script", name, names));
  return *found[0];
}

PgbenchPlan::PgbenchPlan(const OptionValues& settings)
    : names_failures(settings.has(flag::failures_detailed)) {
  layout.scale = settings.get(flag::scale).value_or(1);
  if (const std::optional<double> milliseconds = settings.get(flag::latency_limit))
    latency_limit = from_seconds(*milliseconds / 1000);
  progress_interval = settings.get(flag::progress);
  if (settings.has(flag::progress_timestamp) && !progress_interval)
    throw UsageError("--progress-timestamp needs --progress");
  product_.limits = limits_of(settings, latency_limit);
  product_.axes = axes_of(settings);
  bench::Options& options = job.options;
  options.repetitions = settings.get(option::repetitions).value_or(1);
  options.seed = std::random_device()();
  options.sample_interval = settings.get(option::sample_interval);
  options.log = log_of(settings, product_.limits);
  options.keeps_servers_level = !settings.has(option::isolation);
  options.offers_copy = options.needs_standbys = false;
  const workloads::Task& task =
      job.tasks.emplace_back(read_scripts(settings, *this), std::set<std::string>());
  product_.tasks = {task.entry(0)};
  // Timing each statement of a pipeline would make the server send more than it does for pgbench.
  const auto has_pipeline = [](const script::Script& script) {
    return script.has(script::Command::Kind::start_pipeline);
  };
  options.per_statement =
      settings.has(flag::report_per_command) && none_of(task.scripts, has_pipeline);
}

void PgbenchPlan::make_plan(const std::string& default_level) {
  product_.axes.insert({"isolation", {default_level}});
  const bool is_defined = product_.axes.count(std::string(plan::define_prefix) + "scale") > 0;
  product_.axes["scale"] = {is_defined ? plan::AxisValue() : layout.scale};
  job.plan = plan::expand({product_}, bench::available_cores());
}

}  // namespace pgconc::cli::pgbench
