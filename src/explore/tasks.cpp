#include <fmt/core.h>

#include "pgconc/base/guarded.hpp"
#include "pgconc/db/server.hpp"
#include "pgconc/plan/axis.hpp"
#include "pgconc/results/exploration.hpp"
#include "pgconc/site/configurator.hpp"
#include "pgconc/workloads/script_levels.hpp"
#include "server/question.hpp"

namespace pgconc::explore {
namespace {

/// More rarely find work, and on a user's own server they take what its other clients need.
constexpr std::int64_t usual_workers = 8;
constexpr std::int64_t usual_workers_on_users_server = 2;
/// Of all the workers' databases. Copying more would take longer than it saves.
constexpr std::int64_t most_copied_bytes = std::int64_t{2} << 30U;

/// One task, with the conditions of its first cell.
struct Subject {
  const plan::PlannedCell* cell;
  Strings levels;
};

std::vector<Subject> subjects_of(const Inquiry& inquiry) {
  std::map<std::size_t, Subject> by_task;
  for (const std::string& level : plan::isolation_levels()) {
    for (const plan::PlannedCell& cell : inquiry.plan.cells) {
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

/// Gives each task in turn its tables, in a fresh copy.
class TaskRunner {
 public:
  TaskRunner(const Inquiry& inquiry, site::ServerUnderTest& server, const Stop& stop,
             Strings& notes)
      : inquiry_(inquiry),
        server_(server),
        stop_(stop),
        settings_(site::Configurator(inquiry.plan, server, stop, notes)
                      .apply(inquiry.plan.cells.front().conditions)),
        schema_(server.session(), inquiry.schema),
        protection_{server.cluster() != nullptr ? db::Protection::Scope::nothing
                                                : db::Protection::Scope::shared_objects,
                    inquiry.schema, [&notes](const std::string& text) { add_once(notes, text); }} {}

  /// A set-up runs only once, since each fresh copy must have the same rows, whatever its clocks
  /// and random values are. All tasks of the user's have the same one. Where there are several
  /// tasks, each built-in one makes its tables in a fresh copy instead.
  void fill_template(const std::vector<Subject>& subjects) {
    shares_template_ = subjects.size() == 1;
    for (const Subject& subject : subjects) {
      const bool is_built_in = task_of(subject).source.built_in;
      if (!task_of(subject).setup || (is_built_in && !shares_template_)) continue;
      if (is_built_in) {
        build_own_tables(subject);
      } else {
        schema_.drop_group(db::users_group);
        schema_.build_users(db::users_group, setup_of(subject), protection_);
      }
      server_.copy()->keep_as_template(server_.session());
      return server_.renew_copy();
    }
  }

  results::Exploration run(const Subject& subject, const SearchLimits& limits) {
    const workloads::Task& task = task_of(subject);
    const plan::PlannedCell& cell = *subject.cell;
    const bool builds = task.source.built_in && !shares_template_;
    const auto renew = [&](std::size_t worker) {
      const MutexLock lock(renewing_);
      if (worker > 0) return server_.copy()->renew_other(worker);
      server_.renew_copy();
      if (builds) build_own_tables(subject);
      return server_.target();
    };
    if (std::exchange(is_used_, true)) server_.renew_copy();
    if (builds) build_own_tables(subject);
    results::Settings settings = task.source.settings;
    if (task.setup || inquiry_.schema_was_named)
      settings["search_path"] = db::search_path_with(server_.session(), inquiry_.schema);
    for (const auto& [name, value] : settings_.session) settings.emplace(name, value);
    const bool has_users_data = !server_.description().data.empty();
    results::Exploration exploration =
        explore({task, workloads::variables_of(cell.conditions), subject.levels, cell.load.levels,
                 cell.load.protocol, inquiry_.seed, limits,
                 inquiry_.shows_values || (task.source.built_in && !has_users_data),
                 inquiry_.migration, inquiry_.progress},
                {settings_.with_options(server_.target()), settings,
                 [&](std::size_t worker) { return settings_.with_options(renew(worker)); },
                 protection_, server_.cluster() != nullptr, builds ? 1 : workers()},
                stop_);
    exploration.hides_values = !inquiry_.shows_values;
    exploration.has_whole_setup =
        task.setup && !has_users_data && task.source.large_tables == nullptr;
    if (!exploration.has_whole_setup) return exploration;
    Strings setup;
    for (const db::FileCommand& command : setup_of(subject)) setup.push_back(command.sql);
    exploration.setup.insert(exploration.setup.begin(), setup.begin(), setup.end());
    return exploration;
  }

  /// A role that the set-up made can go only once no other database refers to it.
  void remove_shared_objects(Strings& notes) {
    server_.copy()->drop_template();
    for (const std::string& kept : schema_.drop().kept)
      notes.push_back("pgconc left " + kept + ".");
  }

 private:
  const workloads::Task& task_of(const Subject& subject) const {
    return inquiry_.tasks[subject.cell->task];
  }

  std::vector<db::FileCommand> setup_of(const Subject& subject) const {
    return task_of(subject).setup.value().expand(workloads::variables_of(subject.cell->conditions),
                                                 inquiry_.seed);
  }

  std::size_t workers() {
    db::Session& session = server_.session();
    std::int64_t count = most_workers(inquiry_);
    if (!inquiry_.workers) {
      const auto bytes = session.query("SELECT pg_database_size(current_database())").integer();
      count = std::clamp<std::int64_t>(most_copied_bytes / bytes, 1, count);
      if (server_.cluster() == nullptr) count = std::min(count, usual_workers_on_users_server);
    }
    try {
      db::check_connection_slots(session, count * connections_needed);
    } catch (const RunError&) {
      if (inquiry_.workers) throw;
      count = 1;
    }
    return count;
  }

  void build_own_tables(const Subject& subject) {
    const workloads::Task& task = task_of(subject);
    if (const auto* large = task.source.large_tables) {
      const auto cores = static_cast<int>(inquiry_.cores);
      large->provide({server_.target(), server_.session(), schema_, stop_, cores},
                     subject.cell->conditions.integer("scale").value(), inquiry_.loading);
    }
    schema_.build(task.setup.value().script().name, setup_of(subject));
  }

  const Inquiry& inquiry_;
  site::ServerUnderTest& server_;
  const Stop& stop_;
  site::Configurator::Applied settings_;
  db::Schema schema_;
  db::Protection protection_;
  Mutex renewing_;  ///< all copies are made through one connection
  bool shares_template_ = false;
  bool is_used_ = false;  ///< the present copy
};

}  // namespace

std::int64_t most_workers(const Inquiry& inquiry) {
  return inquiry.workers.value_or(std::min(inquiry.cores, usual_workers));
}

void check_explorable(const Inquiry& inquiry, bool has_data) {
  std::map<std::size_t, const plan::PlannedCell*> firsts;
  for (const plan::PlannedCell& cell : inquiry.plan.cells) {
    const workloads::Task& task = inquiry.tasks[cell.task];
    if (!task.setup && !has_data) {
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

void explore_tasks(const Inquiry& inquiry, site::ServerUnderTest& server, const Stop& stop,
                   results::Results& results) {
  results.targets = {server.description()};
  db::check_connection_slots(server.session(), connections_needed);
  const std::vector<Subject> subjects = subjects_of(inquiry);
  TaskRunner runner(inquiry, server, stop, results.notes);
  runner.fill_template(subjects);
  SearchLimits limits = inquiry.limits;
  Duration left = limits.budget;
  results.complete = true;
  for (std::size_t i = 0; i < subjects.size() && !stop.requested(); ++i) {
    limits.budget = left / static_cast<std::int64_t>(subjects.size() - i);
    results::Exploration found{inquiry.tasks[subjects[i].cell->task].source.name};
    try {
      found = runner.run(subjects[i], limits);
    } catch (const Interrupted&) {
      break;
    } catch (const RunError& error) {
      if (subjects.size() == 1) throw;
      found.error = error.what();
      found.add_untested({found.task, "its tables could not be made"});
    }
    left -= std::min(limits.budget, from_seconds(found.elapsed_ms / 1000));
    results.complete = results.complete && !found.error;
    (i == 0 ? results.exploration : results.further_explorations.emplace_back()) =
        std::make_shared<results::Exploration>(std::move(found));
  }
  results.complete = results.complete && !stop.requested();
  if (server.cluster() == nullptr && !inquiry.keeps_database && results.complete)
    runner.remove_shared_objects(results.notes);
}

}  // namespace pgconc::explore
