#include "pgconc/bench/exploring.hpp"

#include <fmt/core.h>

#include "pgconc/plan/axis.hpp"
#include "pgconc/workloads/script_levels.hpp"
#include "server/prepared_server.hpp"

namespace pgconc::bench {
namespace {

/// One task, with the conditions of its first cell.
struct Subject {
  const plan::PlannedCell* cell;
  Strings levels;
};

std::vector<Subject> subjects_of(const Job& job) {
  std::map<std::size_t, Subject> by_task;
  for (const std::string& level : plan::isolation_levels()) {
    for (const plan::PlannedCell& cell : job.plan.cells) {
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

results::Exploration explore_one(const Job& job, const Subject& subject, PreparedServer& prepared,
                                 const Exploring& exploring, const Stop& stop) {
  site::ServerUnderTest& server = prepared.server;
  Tables& tables = prepared.database->tables;
  const plan::PlannedCell& cell = *subject.cell;
  const workloads::Task& task = job.tasks[cell.task];
  const workloads::Variables variables = workloads::variables_of(cell.conditions);
  const Configurator::Applied applied = prepared.configurator.apply(cell.conditions);
  // The user's own set-up is in the template.
  const auto prepare = [&] {
    if (task.source.built_in) tables.prepare(task, variables, job.options.seed, false);
  };
  const auto renew = [&] {
    server.renew_copy();
    prepare();
  };
  prepare();
  results::Settings settings = tables.settings_for(task);
  settings.insert(applied.session.begin(), applied.session.end());
  const bool has_users_data = !server.description().data.empty();
  const bool needs_hiding = has_users_data || !task.source.built_in;
  results::Exploration exploration =
      explore::explore({task, variables, subject.levels, cell.load.levels, cell.load.protocol,
                        static_cast<std::uint64_t>(job.options.seed), exploring.limits,
                        exploring.shows_values || !needs_hiding,
                        [&](std::int64_t plays) { exploring.progress(task.source.name, plays); }},
                       {applied.with_options(server.target()), settings, renew,
                        tables.guard().protection(), server.cluster() != nullptr},
                       stop);
  exploration.hides_values = !exploring.shows_values;
  exploration.has_whole_setup =
      task.setup && !has_users_data && task.source.large_tables == nullptr;
  if (!task.setup || !exploration.has_whole_setup) return exploration;
  Strings setup;
  for (const db::FileCommand& command : task.setup->expand(variables, job.options.seed))
    setup.push_back(command.sql);
  exploration.setup.insert(exploration.setup.begin(), setup.begin(), setup.end());
  return exploration;
}

/// It runs only once, since each fresh copy must have the same rows, whatever its clocks and random
/// values are. All tasks of the user's have the same one.
void run_users_setup(const Job& job, PreparedServer& prepared) {
  for (const plan::PlannedCell& cell : job.plan.cells) {
    const workloads::Task& task = job.tasks[cell.task];
    if (task.source.built_in || !task.setup) continue;
    prepared.configurator.apply(cell.conditions);
    prepared.database->tables.prepare(task, workloads::variables_of(cell.conditions),
                                      job.options.seed, false);
    prepared.server.copy()->keep_as_template(prepared.server.session());
    return prepared.server.renew_copy();
  }
}

void explore_all(const Job& job, PreparedServer& prepared, Exploring exploring, const Stop& stop,
                 results::Results& results) {
  const std::vector<Subject> subjects = subjects_of(job);
  Duration left = exploring.limits.budget;
  results.complete = true;
  for (std::size_t i = 0; i < subjects.size() && !stop.requested(); ++i) {
    exploring.limits.budget = left / static_cast<std::int64_t>(subjects.size() - i);
    results::Exploration found{job.tasks[subjects[i].cell->task].source.name};
    try {
      if (i > 0) prepared.server.renew_copy();
      found = explore_one(job, subjects[i], prepared, exploring, stop);
    } catch (const Interrupted&) {
      break;
    } catch (const RunError& error) {
      if (subjects.size() == 1) throw;
      found.error = error.what();
      found.add_untested({found.task, "its tables could not be made"});
    }
    left -= std::min(exploring.limits.budget, from_seconds(found.elapsed_ms / 1000));
    results.complete = results.complete && !found.error;
    (i == 0 ? results.exploration.emplace() : results.further_explorations.emplace_back()) =
        std::move(found);
  }
  results.complete = results.complete && !stop.requested();
}

}  // namespace

void check_explorable(const Job& job) {
  std::map<std::size_t, const plan::PlannedCell*> firsts;
  for (const plan::PlannedCell& cell : job.plan.cells) {
    const workloads::Task& task = job.tasks[cell.task];
    if (!task.setup && !job.options.private_copy) {
      throw UsageError(
          "explore works only in a database of its own. Give it a dump with --load, a database to "
          "copy with --copy-from, or a file that creates the tables with --setup");
    }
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

void explore_tasks(const Job& job, site::ServersUnderTest& servers, const Exploring& exploring,
                   const Stop& stop, Listener& listener, results::Results& results) {
  site::ServerUnderTest& server = servers.front();
  results.targets = {server.description()};
  std::deque<PreparedServer> prepared = prepare_servers(job, servers, stop, listener, results);
  results.cells.clear();
  results.axes.clear();
  run_users_setup(job, prepared.front());
  explore_all(job, prepared.front(), exploring, stop, results);
  if (server.cluster() != nullptr || job.options.keep_schema || !results.complete) return;
  // A role that the set-up made can go only once no other database refers to it.
  server.copy()->drop_template();
  prepared.front().database->tables.remove(results.notes);
}

}  // namespace pgconc::bench
