#include "pgconc/bench/exploring.hpp"

#include <fmt/core.h>

#include "pgconc/db/pooler.hpp"
#include "pgconc/plan/axis.hpp"
#include "pgconc/workloads/script_levels.hpp"
#include "server/prepared_server.hpp"

namespace pgconc::bench {
namespace {

constexpr const char* log_group = "explore";
constexpr const char* log_name = "pgconc_changes";

/// One task, with the conditions of its first cell.
struct Subject {
  const plan::Cell* cell;
  Strings levels;
};

std::vector<Subject> subjects_of(const Job& job) {
  std::map<std::size_t, Subject> by_task;
  for (const std::string& level : plan::isolation_levels()) {
    for (const plan::Cell& cell : job.plan.cells) {
      if (!cell.skip_reason.empty() || cell.conditions.text(plan::isolation_axis) != level)
        continue;
      add_once(by_task.emplace(cell.task, Subject{&cell}).first->second.levels, level);
    }
  }
  std::vector<Subject> subjects;
  subjects.reserve(by_task.size());
  for (auto& entry : by_task) subjects.push_back(std::move(entry.second));
  return subjects;
}

/// What shows from the files alone. A guard before each commit finds the rest.
void refuse_users_tables(const Job& job, ServerUnderTest& server) {
  const JobForecast forecast = forecast_job(job, server.description().label, &server.session());
  std::set<std::string> written = forecast.load.written;
  for (const auto& entry : forecast.files)
    written.insert(entry.second.written.begin(), entry.second.written.end());
  if (!written.empty()) throw UsageError(explore::refusal_of_users_table(*written.begin()));
}

results::Exploration explore_one(const Job& job, const Subject& subject, PreparedServer& prepared,
                                 const Exploring& exploring, const Stop& stop) {
  ServerUnderTest& server = prepared.server;
  Tables& tables = prepared.database->tables;
  const plan::Cell& cell = *subject.cell;
  const workloads::Task& task = job.tasks[cell.task];
  const workloads::Variables variables = workloads::variables_of(cell.conditions);
  const Configurator::Applied applied = prepared.configurator.apply(cell.conditions);
  server.renew_copy();
  tables.prepare(task, variables, job.options.seed, false);
  db::Schema schema(server.session(), job.options.schema);
  const std::vector<db::Command> log = {{explore::log_definition(log_name), "create"}};
  schema.check_for_clash(log_group, log);
  schema.drop_group(log_group);
  schema.build(log_group, log);
  results::Settings settings = tables.settings_for(task);
  settings.insert(applied.session.begin(), applied.session.end());
  const db::Target target = applied.with_options(server.target());
  const db::Protection& protection = tables.guard().protection();
  results::Exploration exploration = explore::explore(
      {task, variables, subject.levels, cell.load.levels, cell.load.protocol,
       static_cast<std::uint64_t>(job.options.seed), exploring.limits,
       [&](std::int64_t plays) { exploring.progress(task.source.name, plays); }},
      {target, server.session(), settings,
       protection.covers_tables() ? std::optional(schema.own_relations()) : std::nullopt,
       schema.qualified(log_name), protection, server.cluster() != nullptr},
      stop);
  if (!stop.requested()) schema.drop_group(log_group);
  exploration.has_whole_setup =
      task.setup && !job.options.private_copy && task.source.large_tables == nullptr;
  if (!task.setup || !exploration.has_whole_setup) return exploration;
  Strings setup;
  for (const db::Command& command : task.setup->expand(variables, job.options.seed))
    setup.push_back(command.sql);
  exploration.setup.insert(exploration.setup.begin(), setup.begin(), setup.end());
  return exploration;
}

void explore_all(const Job& job, PreparedServer& prepared, Exploring exploring, const Stop& stop,
                 results::Results& results) {
  const std::vector<Subject> subjects = subjects_of(job);
  Duration left = exploring.limits.budget;
  bool is_complete = true;
  for (std::size_t i = 0; i < subjects.size() && !stop.requested(); ++i) {
    exploring.limits.budget = left / static_cast<std::int64_t>(subjects.size() - i);
    results::Exploration found = explore_one(job, subjects[i], prepared, exploring, stop);
    left -= std::min(exploring.limits.budget, from_seconds(found.elapsed_ms / 1000));
    is_complete = is_complete && found.covered > 0;
    (i == 0 ? results.exploration.emplace() : results.further_explorations.emplace_back()) =
        std::move(found);
  }
  results.complete = is_complete && !stop.requested();
}

}  // namespace

void check_explorable(const Job& job) {
  std::map<std::size_t, const plan::Cell*> firsts;
  for (const plan::Cell& cell : job.plan.cells) {
    const workloads::Task& task = job.tasks[cell.task];
    if (!task.setup && !job.options.private_copy)
      throw UsageError(explore::refusal_of_users_table(""));
    if (!cell.skip_reason.empty()) throw UsageError(cell.skip_reason);
    const plan::Conditions& first = firsts.emplace(cell.task, &cell).first->second->conditions;
    for (const std::string& axis : plan::varying_axes({&first, &cell.conditions})) {
      if (axis == plan::isolation_axis) continue;
      throw UsageError(
          fmt::format("explore takes one value of {}, not a list", plan::axis_label(axis)));
    }
    Strings names;
    for (std::size_t i = 0; i < task.scripts.size(); ++i) {
      const std::string name = workloads::script_name(task, i);
      if (contains(names, name))
        throw UsageError(fmt::format(
            "two scripts are called {}; explore tells them apart by their names", name));
      names.push_back(name);
    }
  }
}

void explore_tasks(const Job& job, ServersUnderTest& servers, const Exploring& exploring,
                   const Stop& stop, Listener& listener, results::Results& results) {
  ServerUnderTest& server = servers.front();
  results.targets = {server.description()};
  if (server.target().pooling() == pq::Pooling::transaction)
    db::demand_admin_target("seeing which connection blocks which");
  const bool is_in_place = server.cluster() == nullptr && !job.options.private_copy;
  if (is_in_place) refuse_users_tables(job, server);
  std::deque<PreparedServer> prepared = prepare_servers(job, servers, stop, listener, results);
  results.cells.clear();
  results.axes.clear();
  const auto tidy_up = [&] {
    if (is_in_place && !job.options.keep_schema)
      prepared.front().database->tables.remove(results.notes);
  };
  try {
    explore_all(job, prepared.front(), exploring, stop, results);
  } catch (const std::exception&) {
    tidy_up();
    throw;
  }
  tidy_up();
}

}  // namespace pgconc::bench
