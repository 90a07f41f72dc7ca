#include "measure.hpp"

#include <fmt/core.h>

#include <random>

#include "run_recovery.hpp"
#include "../server/cluster_watch.hpp"
#include "pgconc/base/random.hpp"
#include "pgconc/bench/ranks.hpp"
#include "pgconc/db/server.hpp"
#include "pgconc/engine/engine.hpp"
#include "pgconc/observe/standby_watch.hpp"
#include "pgconc/workloads/order_entry.hpp"
#include "pgconc/workloads/warnings.hpp"
#include "../ranks/joint_run.hpp"
#include "../server/setting_differences.hpp"
#include "simulated_hardware.hpp"

namespace pgconc::bench {
namespace {

observe::Subject subject_of(const workloads::Task& task, const plan::Cell& cell,
                            const std::vector<int>& backends) {
  observe::Subject subject{
      backends, "",
      cell.load.limits.duration || cell.conditions.text(plan::isolation_axis) == "serializable"};
  for (const workloads::WeightedFile& script : task.source.scripts) {
    subject.sql += script.file.text + "\n";
  }
  if (task.source.setup) subject.sql += task.source.setup->text;
  return subject;
}

/// Behind a pooler in transaction mode the load has no backends of its own, so each of its
/// transactions takes a name by which the sampler knows it. Empty if there is no need.
std::string name_for_sampling(const Context& context, results::Settings& settings) {
  if (context.venue.site.load_target().pooling() != link::Pooling::transaction ||
      context.venue.ground->keeper.target().pooling() == link::Pooling::transaction ||
      context.job.options.sample_interval == Duration::zero()) {
    return {};
  }
  const std::string name = fmt::format("pgconc {:08x}", std::random_device()());
  return settings.emplace("application_name", name).first->second;
}

/// What the run's connections get, beyond the cell's load.
struct Terms {
  Configurator::Applied applied;
  workloads::Aftermath aftermath;
  std::uint64_t seed = 0;
  bool is_first_run = false;  ///< of its cell
};

/// Cells get the same inputs in the same round, but not on tables that outlive a run: there the
/// second would find its rows cached, and moved to wherever the first had updated them.
std::uint64_t seed_for(const Job& job, const plan::Cell& cell, std::size_t round) {
  const std::uint64_t seed = Random::derive(job.options.seed, round);
  if (job.options.private_copy || Tables::are_new_for_each_run(job.tasks[cell.task])) return seed;
  return Random::derive(seed, &cell - job.plan.cells.data());
}

/// Checks see the tables as the workload did, but may take longer than it was allowed to.
void add_cells_settings(Terms& terms, const std::string& schema) {
  results::Settings& shared = terms.aftermath.settings;
  for (auto& [name, value] : terms.applied.session) {
    // A task must not find someone else's tables in place of its own.
    if (name == "search_path" && shared.count(name) > 0) {
      value = db::quote_name(schema) + (trim(value).empty() ? "" : ", " + value);
    }
    if (!ends_with(name, "_timeout")) shared[name] = value;
  }
}

/// RESET returns to the values that came with the connection, so all of the cell's do. A pooler
/// takes none, and the engine sees to them there.
db::Target with_settings(const db::Target& plain, const Terms& terms,
                         const results::Settings& settings) {
  db::Target target = terms.applied.with_options(plain);
  if (target.pooling() != link::Pooling::none) return target;
  for (const auto& [name, value] : settings) target.add_option(name, value);
  return target;
}

/// The tables must be there for it, and the load must not have begun.
void warn_of_types(const Context& context, const plan::Cell& cell, const Terms& terms) {
  if (cell.load.protocol == plan::Protocol::simple) return;
  for (const std::string& warning : workloads::warnings_of_types(
           context.venue.ground->keeper.session(), context.job.tasks[cell.task],
           terms.aftermath.variables, terms.aftermath.settings)) {
    context.listener.warn(warning);
    add_once(context.notes, warning);
  }
}

/// Fresh connections for each run carry no caches or settings over from another cell.
engine::RunResult run_trial(const Context& context, const plan::Cell& cell, const Terms& terms,
                            observe::StandbyWatch* standbys, Aftercare& aftercare) {
  Ground& ground = *context.venue.ground;
  const std::uint64_t seed = terms.seed;
  Surroundings surroundings(context.venue.site, cell.conditions, terms.applied.in_effect,
                            context.stop);
  results::Settings settings = terms.applied.session;
  settings.insert(terms.aftermath.settings.begin(), terms.aftermath.settings.end());
  const std::string application = name_for_sampling(context, settings);
  settings["default_transaction_isolation"] = plan::isolation_words(terms.aftermath.isolation);
  const db::Target target = with_settings(surroundings.target(), terms, settings);
  // The relay delays only the connections that are open when the run starts.
  const engine::Endpoint endpoint{target.keywords(),
                                  {settings.begin(), settings.end()},
                                  target.pooling(),
                                  surroundings.round_trip() == Duration::zero()};
  const workloads::Task& task = context.job.tasks[cell.task];
  engine::RunOptions options;
  options.seed = ~seed;
  options.per_statement = context.job.options.per_statement;
  options.other_cpu_time = [&] { return surroundings.cpu_time(); };
  // A transaction that is merely far away should still finish.
  options.grace += 20 * surroundings.round_trip();
  std::optional<ranks::JointRun> joint;
  if (Ranks* const ranks = context.job.options.ranks) {
    ranks::Order order{task.source, terms.aftermath.variables, cell.load,
                       endpoint,    surroundings.round_trip(), seed};
    order.endpoint.keywords =
        with_settings(context.venue.site.load_target(), terms, settings).keywords();
    joint.emplace(ranks->crew(), std::move(order), options, context.stop);
  }
  const plan::Load& load = joint ? joint->own_share() : cell.load;
  const auto workload = workloads::make_workload(task, terms.aftermath.variables, load, seed);
  std::optional<engine::Trial> trial(std::in_place, *workload, load, endpoint, context.stop);
  std::vector<int> backends = trial->backend_pids();
  if (joint) joint->connect(backends);
  observe::Observer& observer = ground.observer;
  observe::Subject subject = subject_of(task, cell, backends);
  subject.application = application;
  observer.prepare(std::move(subject));
  options.on_launch = [&](const engine::Window& window) {
    const observe::Period period{window.start, window.end, window.interval};
    observer.launch(period);
    if (standbys != nullptr) standbys->launch(period);
  };
  surroundings.slow_down(load.connections);
  engine::RunResult result = trial->run(options);
  // What a failed run left locked could hold the other ranks up for ever.
  if (result.failure) trial.reset();
  if (joint) joint->await_end(result);
  observer.halt();
  if (standbys != nullptr) standbys->halt();
  surroundings.finish(result.measurement);
  if (joint) joint->finish(result);
  if (const Strings changed =
          trial && !task.source.built_in ? trial->changed_settings() : Strings();
      !changed.empty()) {
    result.measurement.notes.push_back(
        fmt::format("The script, or a function that it calls, changed the cell's settings: a "
                    "connection ended the run with {}.",
                    join(changed, ", ")));
  }
  trial.reset();
  context.stop.throw_if_requested();
  aftercare.after_run(result, surroundings.behind_relay(result.servers));
  result.measurement.run.server = context.venue.servers.name(aftercare.servers());
  if (!aftercare.counters_hold()) return result;
  const bool exited = target.pooling() == link::Pooling::none &&
                      db::await_exit(ground.keeper.session(), backends, std::chrono::seconds(5));
  observer.finish(result.measurement.run, exited);
  return result;
}

results::Measurement set_up_run_and_check(const Context& context, const plan::Cell& cell,
                                          Terms& terms, observe::StandbyWatch* standbys) {
  const workloads::Task& task = context.job.tasks[cell.task];
  Ground& ground = *context.venue.ground;
  const bool unlogged = cell.conditions.is_on(plan::unlogged_axis);
  const bool is_copy = context.job.options.private_copy;
  ground.tables.prepare(task, terms.aftermath.variables, terms.seed, unlogged && !is_copy);
  if (unlogged && is_copy) lab::make_all_unlogged(ground.keeper.session());
  if (terms.is_first_run) warn_of_types(context, cell, terms);
  Safeguard& safeguard = ground.tables.safeguard();
  safeguard.before_load(cell, terms.aftermath, Tables::are_new_for_each_run(task));
  context.venue.configurator.settle();
  Aftercare aftercare(ground.keeper.session(), ground.failovers, context.notes);
  results::Measurement measurement =
      run_trial(context, cell, terms, standbys, aftercare).measurement;
  terms.aftermath.counters = measurement.run.overall();
  workloads::Verdict verdict = safeguard.after_load(cell, terms.aftermath, measurement.notes);
  measurement.checks = std::move(verdict.checks);
  measurement.run.anomalies = verdict.anomalies;
  workloads::count_new_orders(ground.keeper.session(), context.job.options.schema, measurement);
  aftercare.after_checks(measurement);
  return measurement;
}

/// A standby that is lost changes what a commit costs, or makes it wait for ever.
results::Measurement beside_standbys(const Context& context, const plan::Cell& cell, Terms& terms) {
  Ground& ground = *context.venue.ground;
  const Strings present = observe::standby_names(ground.keeper.session());
  for (const std::string& name : ground.failovers.standbys()) {
    if (!contains(present, name))
      throw RunError(fmt::format("the standby '{}' is not streaming", name));
  }
  Stop stop;
  const Stop::Callback pass_on(context.stop, [&] { stop.request(); });
  observe::StandbyWatch watch(ground.keeper.target(), [&] { stop.request(); });
  results::Measurement measurement;
  try {
    measurement = set_up_run_and_check(
        {context.job, context.venue, stop, context.listener, context.notes}, cell, terms, &watch);
  } catch (const Interrupted&) {
    context.stop.throw_if_requested();
  }
  if (const std::optional<std::string> loss = watch.loss()) throw RunError(*loss);
  watch.finish(measurement.run.observed, measurement.run.timeline, context.notes);
  return measurement;
}

}  // namespace

Measured measure(const Context& context, const plan::Cell& cell, const results::Cell& so_far) {
  Ground& ground = *context.venue.ground;
  Site& site = context.venue.site;
  site.recover();
  ground.keeper.recover();
  ground.failovers.look();
  if (ground.failovers.any()) check_standbys(context.job, site);
  Terms terms{context.venue.configurator.apply(cell.conditions),
              {workloads::variables_of(cell.conditions),
               {},
               so_far.isolation,
               ground.tables.settings_for(context.job.tasks[cell.task])},
              seed_for(context.job, cell, so_far.runs.size()),
              so_far.runs.empty()};
  add_cells_settings(terms, context.job.options.schema);
  site.renew_copy();
  const bool has_standbys =
      !ground.failovers.standbys().empty() || cell.conditions.integer(plan::replicas_axis) > 0;
  Measured measured{{}, terms.applied.in_effect};
  watch_cluster(site, context.stop, context.notes, [&](const Stop& stop) {
    const Context watched{context.job, context.venue, stop, context.listener, context.notes};
    measured.measurement = has_standbys ? beside_standbys(watched, cell, terms)
                                        : set_up_run_and_check(watched, cell, terms, nullptr);
  });
  if (site.cluster() != nullptr) return measured;
  results::Settings changed = changed_settings(site, measured.settings, measured.measurement.notes);
  // A change that came later holds for only some of the cell's runs.
  if (so_far.runs.empty()) measured.settings.merge(changed);
  return measured;
}

}  // namespace pgconc::bench
