#include "job.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <random>

#include "../terminal/console.hpp"
#include "../terminal/interrupt.hpp"
#include "criteria.hpp"
#include "data_choice.hpp"
#include "imported.hpp"
#include "log_choice.hpp"
#include "pgconc/base/units.hpp"
#include "pgconc/bench/environment.hpp"
#include "pgconc/plan/axis.hpp"
#include "pgconc/workloads/script_levels.hpp"
#include "pgconc/workloads/setup_file.hpp"
#include "setting_choice.hpp"
#include "target_choice.hpp"
#include "task_choice.hpp"

namespace pgconc::cli {
namespace {

/// Every JSON reader keeps a whole number exact up to here.
constexpr std::int64_t largest_seed = (std::int64_t{1} << 53) - 1;

constexpr Duration usual_probe = std::chrono::seconds(3);

auto count_from(std::int64_t low, std::int64_t high) {
  return [=](const std::string& text) { return parse_count(text, low, high); };
}

Duration parse_positive_duration(const std::string& text) {
  const Duration duration = parse_duration(text);
  if (duration <= Duration::zero()) throw UsageError("the time must be above zero");
  return duration;
}

plan::Limits read_limits(const Settings& settings) {
  if (settings.has("transactions") && settings.has("duration")) {
    throw UsageError("a run ends after --transactions or after --duration; give one of them");
  }
  if (settings.has("rate") && !settings.has("transactions") && !settings.has("duration")) {
    throw UsageError("--rate needs a length: add --duration 30s, or --transactions");
  }
  plan::Limits limits;
  limits.transactions =
      settings.parse("transactions", count_from(1, 1'000'000'000'000)).value_or(1);
  limits.duration = read_duration(settings);
  if (const std::optional<bench::Tune> tune = read_tune(settings);
      tune && !limits.duration && plan::axis_named(tune->setting).is(plan::Axis::sizes_load)) {
    if (tune->setting == "rate" && settings.has("transactions"))
      throw UsageError("--tune rate needs runs by time, to see a backlog grow; use --duration");
    if (tune->setting != "scale" && !settings.has("transactions")) limits.duration = usual_probe;
  }
  limits.warmup = settings.parse("warmup", parse_duration).value_or(Duration::zero());
  if (limits.warmup > Duration::zero() && !limits.duration) {
    throw UsageError("--warmup goes with --duration");
  }
  limits.max_tries = settings.parse("max-tries", count_from(0, 1'000'000'000)).value_or(0);
  limits.deadline = settings.parse("deadline", parse_positive_duration);
  limits.reconnect_wait = settings.parse("reconnect-wait", parse_seconds);
  return limits;
}

Axes read_axes(const Settings& settings) {
  Axes axes;
  for (const plan::Axis& axis : plan::axes()) {
    const std::string name(axis.name);
    for (const Given& item : settings.items(axis.option_name())) {
      for (const plan::AxisValue& value : item.parse(axis.parse)) add_once(axes[name], value);
    }
  }
  read_named_axes(settings, axes);
  return axes;
}

/// Returns the variables that the scripts of its events read.
std::set<std::string> read_event_scripts(const Axes& axes, const std::set<std::string>& defined,
                                         bench::Job& job) {
  std::set<std::string> variables;
  for (const auto& [axis, values] : axes) {
    for (const plan::AxisValue& value :
         starts_with(axis, plan::at_prefix) ? values : std::vector<plan::AxisValue>()) {
      const std::string what = plan::to_text(value);
      if (what == "none" || plan::PlannedEvent{{}, what}.is_failure()) continue;
      const auto script =
          job.event_scripts.try_emplace(what, read_event_script({what, "--at", ""}), defined).first;
      variables.merge(script->second.entry(0).variables);
    }
  }
  return variables;
}

plan::Product read_product(const Request::Variant& variant, bench::Job& job) {
  std::vector<workloads::Task>& tasks = job.tasks;
  plan::Product product{
      variant.name, {}, read_axes(variant.settings), read_limits(variant.settings)};
  std::set<std::string> defined;
  for (const auto& entry : product.axes) {
    if (const std::optional<std::string> variable = plan::variable_of(entry.first))
      defined.insert(*variable);
  }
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
    for (const auto& entry : product.axes) {
      if (const std::optional<std::string> variable = plan::variable_of(entry.first))
        given.insert(*variable);
    }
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
  const Settings& settings = request.settings;
  if (settings.flag("yes")) return;
  const std::optional<std::string> imported = first_imported_script(job);
  std::optional<std::string> refusal;
  if (imported && server.target && !job.options.private_copy) {
    refusal = fmt::format(
        "{} is from pgconc import, and would replay the application's statements on your own "
        "tables "
        "on {}. To use a private copy, give --load DUMP or --copy-from DSN. To change your own "
        "tables, add --yes",
        *imported, server.target->name());
    // This does not wait for a write to be foreseen, since a query may lock rows or hide one. With
    // a set-up the tables may be its own, which only the server can tell.
    const auto lacks_setup = [](const workloads::Task& task) {
      return !task.source.built_in && !task.source.setup;
    };
    if ((isatty(STDIN_FILENO) != 1 || isatty(STDERR_FILENO) != 1) && !settings.flag("dry-run") &&
        !settings.flag("test-connection") &&
        std::any_of(job.tasks.begin(), job.tasks.end(), lacks_setup)) {
      throw UsageError(*refusal);
    }
  }
  job.options.confirm_writes = [refusal] {
    const std::optional<bool> answer = confirm("Change your own tables?", &stop_on_signals());
    if (!answer && refusal) throw UsageError(*refusal);
    return answer.value_or(true);
  };
}

bench::Options read_options(const Settings& settings) {
  bench::Options options;
  options.repetitions =
      settings.parse("repetitions", count_from(1, 100'000)).value_or(options.repetitions);
  options.seed =
      settings.parse("seed", count_from(0, largest_seed)).value_or(std::random_device()());
  options.schema = schema_name(settings);
  options.schema_was_named = settings.has("schema");
  options.keep_schema = settings.flag("keep-schema");
  options.private_copy = wants_private_copy(settings);
  options.sample_interval = read_sample_interval(settings);
  options.per_statement = settings.flag("per-statement");
  options.log = read_log(settings);
  return options;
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

}  // namespace

Duration parse_seconds(const std::string& text) {
  return parse_positive_duration(to_number(trim(text)) ? text + "s" : text);
}

std::optional<Duration> read_duration(const Settings& settings) {
  return settings.parse("duration", parse_seconds);
}

std::optional<Duration> read_progress_interval(const Settings& settings) {
  return settings.parse("progress", [](const std::string& text) {
    const Duration interval = parse_seconds(text);
    if (interval < std::chrono::milliseconds(100)) throw UsageError("give at least 0.1 seconds");
    return interval;
  });
}

std::optional<Duration> read_sample_interval(const Settings& settings) {
  return settings.parse("sample-interval", [](const std::string& text) {
    const Duration interval = parse_duration(text);
    if (interval != Duration::zero() &&
        (interval < std::chrono::milliseconds(1) || interval > std::chrono::hours(1))) {
      throw UsageError("give a time from 1ms to 1h, or 0 for no sampling");
    }
    return interval;
  });
}

bench::Job make_job(const Request& request, const std::vector<site::ServerOptions>& servers) {
  bench::Job job;
  job.options = read_options(request.settings);
  job.strategy = choose_strategy(request.settings, job.options);
  job.processes = request.processes;
  std::vector<plan::Product> products;
  if (request.variants.empty()) products.push_back(read_product({"", request.settings}, job));
  for (const Request::Variant& variant : request.variants)
    products.push_back(read_product(variant, job));
  for (plan::Product& product : products) {
    for (const site::ServerOptions& server : servers) {
      if (!server.label.empty())
        product.axes[std::string(plan::target_axis)].emplace_back(server.label);
    }
  }
  refuse_unknown_scripts(products);
  job.plan = job.strategy->make_plan(products, bench::available_cores());
  for (plan::PlannedCell& cell : job.plan.cells) {
    if (cell.conditions.is_on(plan::unlogged_axis) && !job.tasks[cell.task].setup &&
        !job.options.private_copy) {
      cell.skip_reason = "--unlogged changes only tables that pgconc creates; add --setup";
    }
  }
  if (job.most_connections() == 0) throw UsageError(job.plan.cells.front().skip_reason);
  // The file of --load may read any variable.
  if (!request.settings.has("load")) warn_of_unused(products);
  warn_of_dumps(job);
  require_consent(request, servers.front(), job);
  job.processes->take_on(job, servers);
  return job;
}

}  // namespace pgconc::cli
