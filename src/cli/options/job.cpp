#include "job.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <random>

#include "../terminal/console.hpp"
#include "../terminal/interrupt.hpp"
#include "criteria.hpp"
#include "data_choice.hpp"
#include "imported.hpp"
#include "pgconc/base/files.hpp"
#include "pgconc/bench/environment.hpp"
#include "pgconc/plan/axis.hpp"
#include "pgconc/workloads/script_levels.hpp"
#include "pgconc/workloads/setup_file.hpp"
#include "target_choice.hpp"
#include "task_choice.hpp"

namespace pgconc::cli {
namespace {

constexpr Duration usual_probe = std::chrono::seconds(3);

plan::Limits read_limits(const OptionValues& settings) {
  if (settings.has(option::transactions) && settings.has(option::duration)) {
    throw UsageError("a run ends after --transactions or after --duration; give one of them");
  }
  plan::Limits limits;
  limits.transactions = settings.get(option::transactions).value_or(1);
  limits.duration = settings.get(option::duration);
  if (const std::optional<bench::Tune> tune = read_tune(settings);
      tune && !limits.duration && plan::find_axis(tune->setting) != nullptr) {
    if (tune->setting == "rate" && settings.has(option::transactions))
      throw UsageError(
          "--tune rate needs --duration in place of --transactions, to see whether the server "
          "falls behind");
    if (tune->setting != "scale" && !settings.has(option::transactions))
      limits.duration = usual_probe;
  }
  const std::vector<Given> rates = settings.items(option::rate);
  const auto is_limit = [](const Given& rate) { return to_number(trim(rate.text)) != 0.0; };
  if (any_of(rates, is_limit) && !settings.has(option::transactions) && !limits.duration) {
    throw UsageError("--rate needs a length: add --duration 30s, or --transactions");
  }
  limits.warmup = settings.get(option::warmup).value_or(Duration::zero());
  if (limits.warmup > Duration::zero() && !limits.duration) {
    throw UsageError("--warmup goes with --duration");
  }
  limits.max_tries = settings.get(option::max_tries).value_or(0);
  limits.deadline = settings.get(option::deadline);
  limits.reconnect_wait = settings.get(option::reconnect_wait);
  return limits;
}

bool is_event_script(const std::string& what) {
  return what != "none" && !plan::PlannedEvent{{}, what}.is_failure();
}

Axes read_axes(const OptionValues& settings) {
  Axes axes;
  for (const plan::Axis& axis : plan::axes()) {
    if (const Option option = option_of(axis); settings.has(option))
      axes[std::string(axis.name)] = settings.axis_values(option);
  }
  // The last list for each name counts.
  for (const TypedOption<NamedAxis>& option : {option::define, option::set, option::level}) {
    for (const Given& given : settings.all(option)) {
      const NamedAxis axis = given.parse(option.parse);
      axes[axis.name] = axis.values;
    }
  }
  for (const Given& given : settings.all(option::at)) {
    NamedAxis event = given.parse(option::at.parse);
    for (plan::AxisValue& value : event.values) {
      if (const std::string what = plan::to_text(value); is_event_script(what))
        value = Given{what, given.origin, given.folder}.path();
    }
    if (!axes.emplace(event.name, event.values).second)
      given.fail("two events have this time; a list, as in 5s=a.sql,b.sql, compares them");
  }
  return axes;
}

std::set<std::string> defined_variables(const Axes& axes) {
  std::set<std::string> variables;
  for (const auto& entry : axes) {
    if (const std::optional<std::string> variable = plan::variable_of(entry.first))
      variables.insert(*variable);
  }
  return variables;
}

/// Returns the variables that the scripts of its events read.
std::set<std::string> read_event_scripts(const Axes& axes, const std::set<std::string>& defined,
                                         bench::Job& job) {
  std::set<std::string> variables;
  for (const auto& [axis, values] : axes) {
    for (const plan::AxisValue& value :
         starts_with(axis, plan::at_prefix) ? values : std::vector<plan::AxisValue>()) {
      const std::string what = plan::to_text(value);
      if (!is_event_script(what)) continue;
      const auto script =
          job.event_scripts
              .try_emplace(what, read_event_file({what, option::at.dashed(), ""}), defined)
              .first;
      const Strings& names = script->second.symbols().names();
      variables.insert(names.begin(), names.end());
    }
  }
  return variables;
}

plan::Product read_product(const Request::Variant& variant, bench::Job& job) {
  std::vector<workloads::Task>& tasks = job.tasks;
  plan::Product product{
      variant.name, {}, read_axes(variant.settings), read_limits(variant.settings)};
  const std::set<std::string> defined = defined_variables(product.axes);
  const std::set<std::string> events_variables = read_event_scripts(product.axes, defined, job);
  for (workloads::TaskSource& source : choose_tasks(variant.settings)) {
    if (wants_private_copy(variant.settings)) fit_to_private_copy(source);
    tasks.emplace_back(std::move(source), defined);
    product.tasks.push_back(tasks.back().entry(tasks.size() - 1));
    product.tasks.back().variables.insert(events_variables.begin(), events_variables.end());
    product.tasks.back().scripts = workloads::obstacles_to_levels(tasks.back());
  }
  return product;
}

/// A value that no task reads is most likely a mistyped name.
void warn_of_unused(const std::vector<plan::Product>& products) {
  std::set<std::string> given;
  std::set<std::string> read;
  for (const plan::Product& product : products) {
    given.merge(defined_variables(product.axes));
    for (const plan::TaskEntry& task : product.tasks)
      read.insert(task.variables.begin(), task.variables.end());
  }
  for (const std::string& variable : given) {
    if (read.count(variable) == 0)
      print_warning(fmt::format("no task reads :{}, so it has no effect", variable));
  }
}

void refuse_unknown_scripts(const std::vector<plan::Product>& products) {
  Strings names;
  for (const plan::Product& product : products) {
    for (const plan::TaskEntry& task : product.tasks) {
      for (const auto& entry : task.scripts) add_once(names, entry.first);
    }
  }
  for (const plan::Product& product : products) {
    for (const auto& entry : product.axes) {
      const std::string name = plan::axis_label(entry.first);
      if (starts_with(entry.first, plan::level_prefix) && !contains(names, name))
        throw UsageError("--level: " + unknown_name("script", name, names));
    }
  }
}

/// With no terminal to ask on, a warning has to do for scripts that the user wrote. Nobody may have
/// read those of an import, so they need a yes.
void require_consent(const Request& request, const site::ServerOptions& server, bench::Job& job) {
  const OptionValues& settings = request.settings;
  if (settings.flag(option::yes)) return;
  const std::optional<std::string> imported = first_imported_script(job);
  std::optional<std::string> refusal;
  if (imported && server.target && !job.options.private_copy) {
    refusal = fmt::format(
        "{} is from pgconc import, and would replay the application's statements on your own "
        "tables on {}. To use a private copy, give --load DUMP or --copy-from DSN. To change your "
        "own tables, add --yes",
        *imported, server.target->name());
    // This does not wait for a write to be foreseen, since a query may lock rows or hide one. With
    // a set-up the tables may be its own, which only the server can tell.
    const auto lacks_setup = [](const workloads::Task& task) {
      return !task.source.built_in && !task.source.setup;
    };
    if (!can_ask_user() && !settings.flag(option::dry_run) &&
        !settings.flag(option::test_connection) && any_of(job.tasks, lacks_setup)) {
      throw UsageError(*refusal);
    }
  }
  job.options.confirm_writes = [refusal] {
    const std::optional<bool> answer = confirm("Change your own tables?", &stop_on_signals());
    if (!answer && refusal) throw UsageError(*refusal);
    return answer.value_or(true);
  };
}

/// The options that explore shares.
bench::Job begin_job(const Request& request) {
  const OptionValues& settings = request.settings;
  bench::Job job;
  job.processes = request.processes;
  job.options.seed = settings.get(option::seed).value_or(std::random_device()());
  job.options.schema = schema_name(settings);
  job.options.schema_was_named = settings.has(option::schema);
  job.options.keep_schema = settings.flag(option::keep_schema);
  job.options.private_copy = wants_private_copy(settings) || settings.has(option::app);
  return job;
}

/// One with no rows, and none of psql's commands, does work as a set-up.
void warn_of_dumps(const bench::Job& job) {
  std::set<std::string> dumps;
  for (const workloads::Task& task : job.tasks) {
    for (const auto& file : {task.source.setup, task.source.reset}) {
      if (file && workloads::is_plain_dump(file->text)) dumps.insert(file->name);
    }
  }
  for (const std::string& name : dumps) print_warning(workloads::say_dump_needs_load(name));
}

void plan_job(const Request& request, const std::vector<plan::Product>& products,
              const std::vector<site::ServerOptions>& servers, bench::Job& job) {
  refuse_unknown_scripts(products);
  job.plan = job.strategy->make_plan(products, bench::available_cores());
  for (plan::PlannedCell& cell : job.plan.cells) {
    if (cell.conditions.is_on(plan::unlogged_axis) && !job.tasks[cell.task].setup &&
        !job.options.private_copy) {
      cell.skip_reason = "--unlogged changes only tables that pgconc creates; add --setup";
    }
    const std::string sql = plan::sql_to_try(cell.conditions);
    if (sql.empty()) continue;
    workloads::parse_setup({"--try", sql}, {});
    const workloads::Task& task = job.tasks[cell.task];
    if (!job.options.private_copy &&
        (!task.setup || task.reset || task.source.large_tables != nullptr))
      throw UsageError(
          "SQL in --try needs new tables for each run: --load, --copy-from, or a --setup with no "
          "--reset");
  }
  if (job.most_connections() == 0) throw UsageError(job.plan.cells.front().skip_reason);
  // The file of --load may read any variable.
  if (!request.settings.has(option::load)) warn_of_unused(products);
  warn_of_dumps(job);
  require_consent(request, servers.front(), job);
  job.processes->take_on(job, servers);
}

}  // namespace

std::optional<bench::TransactionLogOptions> read_log(const OptionValues& settings) {
  if (!settings.flag(option::log)) {
    settings.refuse({option::log_prefix, option::sampling_rate, option::aggregate_interval},
                    "this needs --log");
    return std::nullopt;
  }
  if (settings.has(option::sampling_rate) && settings.has(option::aggregate_interval))
    throw UsageError(
        "--aggregate-interval counts every transaction, so it takes no --sampling-rate");
  bench::TransactionLogOptions log;
  log.prefix = settings.path(option::log_prefix).value_or(log.prefix);
  log.sampling_rate = settings.get(option::sampling_rate).value_or(1);
  log.interval = settings.get(option::aggregate_interval);
  check_writable(log.prefix + ".PID");
  return log;
}

bench::Job make_explore_job(const Request& request, std::int64_t connections) {
  bench::Job job = begin_job(request);
  job.options.sample_interval = Duration::zero();
  plan::Product product = read_product({"", request.settings}, job);
  product.axes["threads"] = product.axes["connections"] = {connections};
  // Whichever server it is, the job has none of the user's tables.
  plan_job(request, {product}, {site::ServerOptions()}, job);
  return job;
}

bench::Job make_job(const Request& request, const std::vector<site::ServerOptions>& servers) {
  const OptionValues& settings = request.settings;
  bench::Job job = begin_job(request);
  job.options.repetitions = settings.get(option::repetitions).value_or(job.options.repetitions);
  job.options.sample_interval = settings.get(option::sample_interval);
  job.options.per_statement = settings.flag(option::per_statement);
  job.options.measures_stalls = requires_stalls(settings);
  job.options.log = read_log(settings);
  job.options.plays_alone = true;
  job.options.watches_machine = std::getenv("PGCONC_IGNORE_NOISE") == nullptr;
  job.strategy = choose_strategy(settings, job.options);
  std::vector<plan::Product> products;
  for (const Request::Variant& part : request.parts()) {
    plan::Product& product = products.emplace_back(read_product(part, job));
    for (const site::ServerOptions& server : servers) {
      if (!server.label.empty())
        product.axes[std::string(plan::target_axis)].emplace_back(server.label);
    }
  }
  plan_job(request, products, servers, job);
  // Verdicts on statements need their times, which only in a pipeline cost enough to show.
  const auto is_cheap_to_time = [&](const plan::PlannedCell& cell) {
    const workloads::Task& task = job.tasks[cell.task];
    return !task.source.built_in && cell.load.style == plan::Style::interactive &&
           none_of(task.scripts, [](const script::Script& script) {
             return script.has(script::Command::Kind::start_pipeline);
           });
  };
  if (settings.has(option::baseline) && all_of(job.plan.cells, is_cheap_to_time))
    job.options.per_statement = true;
  return job;
}

}  // namespace pgconc::cli
