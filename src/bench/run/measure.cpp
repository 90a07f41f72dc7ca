#include "measure.hpp"

#include <fmt/core.h>

#include <random>

#include "../server/cluster_watch.hpp"
#include "../server/setting_differences.hpp"
#include "load_share.hpp"
#include "parties.hpp"
#include "pgconc/base/random.hpp"
#include "pgconc/db/known_words.hpp"
#include "pgconc/db/server.hpp"
#include "pgconc/observe/standby_watch.hpp"
#include "pgconc/workloads/warnings.hpp"
#include "run_events.hpp"
#include "run_pooler.hpp"
#include "run_recovery.hpp"
#include "simulated_disk.hpp"

namespace pgconc::bench {
namespace {

observe::ObservedRun subject_of(const workloads::Task& task, const plan::PlannedCell& cell,
                                const std::vector<int>& backends) {
  observe::ObservedRun subject{
      backends, "",
      cell.load.limits.duration || cell.conditions.text(plan::isolation_axis) == "serializable"};
  for (const workloads::WeightedFile& script : task.source.scripts) {
    subject.sql += script.file.text + "\n";
  }
  if (task.source.setup) subject.sql += task.source.setup->text;
  return subject;
}

/// With --connect, and behind a pooler in transaction mode, the load has no lasting backends. So
/// each of its transactions takes a name by which the sampler knows it. Empty if there is no need.
std::string name_for_sampling(const Context& context, const plan::Load& load,
                              results::Settings& settings) {
  const bool keeps_backends =
      !load.connects_each_time &&
      context.prepared.server.load_target().pooling() != pq::Pooling::transaction;
  if (keeps_backends ||
      context.prepared.database->admin.target().pooling() == pq::Pooling::transaction ||
      context.job.options.sample_interval == Duration::zero()) {
    return {};
  }
  const std::string name = fmt::format("pgconc {:08x}", std::random_device()());
  return settings.emplace("application_name", name).first->second;
}

/// What the run's connections get, beyond the cell's load.
struct RunSettings {
  site::Configurator::Applied applied;
  workloads::CheckInputs inputs;
  std::uint64_t seed = 0;
  bool is_first_run = false;  ///< of its cell
  std::optional<TransactionLogOptions> log;
};

/// Cells get the same inputs in the same round, but not on tables that outlive a run: there the
/// second would find its rows cached, and moved to wherever the first had updated them.
std::uint64_t seed_for(const Job& job, const plan::PlannedCell& cell, std::size_t round) {
  const std::uint64_t seed = Random::derive(job.options.seed, round);
  if (job.options.private_copy || TaskTables::are_new_for_each_run(job.tasks[cell.task]))
    return seed;
  return Random::derive(seed, &cell - job.plan.cells.data());
}

std::optional<TransactionLogOptions> log_for(const Job& job, const plan::PlannedCell& cell,
                                             std::size_t round) {
  std::optional<TransactionLogOptions> log = job.options.log;
  if (log && (job.plan.cells.size() > 1 || job.options.repetitions > 1 || job.is_open_ended()))
    log->suffix = fmt::format(".cell{}.run{}", &cell - job.plan.cells.data() + 1, round + 1);
  return log;
}

/// Checks see the tables as the workload did, but may take longer than it was allowed to.
void add_cells_settings(RunSettings& setup, const std::string& schema) {
  results::Settings& shared = setup.inputs.settings;
  for (auto& [name, value] : setup.applied.session) {
    // A task must not find someone else's tables in place of its own.
    if (name == "search_path" && shared.count(name) > 0) {
      value = db::quote_name(schema) + (trim(value).empty() ? "" : ", " + value);
    }
    if (!ends_with(name, "_timeout")) shared[name] = value;
  }
}

/// RESET returns to the values that came with the connection, so all of the cell's do. A pooler
/// takes none, and the engine sees to them there.
db::Target with_settings(const db::Target& plain, const RunSettings& setup,
                         const results::Settings& settings) {
  db::Target target = setup.applied.with_options(plain);
  if (target.pooling() != pq::Pooling::none) return target;
  for (const auto& [name, value] : settings) {
    // libpq always sends a name, which the server prefers to an option.
    name == "application_name" ? target.set(name, value) : target.add_option(name, value);
  }
  return target;
}

/// A migration has the cell's settings, but runs at the server's usual level, and is no load.
EventSetting setting_of_events(const db::Target& target, const RunOrder& order,
                               const RunSettings& setup, results::Settings settings,
                               const Parties& parties) {
  settings["default_transaction_isolation"] = "read committed";
  settings["application_name"] = "pgconc event";
  const Duration length = order.load.limits.duration.value_or(Duration::zero());
  return {with_settings(target, setup, settings),
          settings,
          order.variables,
          order.seed,
          std::max<Duration>(std::chrono::minutes(1), 2 * length),
          parties};
}

/// The tables must be there for it, and the load must not have begun.
void warn_of_types(const Context& context, const plan::PlannedCell& cell,
                   const RunSettings& setup) {
  if (cell.load.protocol == plan::Protocol::simple) return;
  for (const std::string& warning : workloads::warnings_of_types(
           context.prepared.database->admin.session(), context.job.tasks[cell.task],
           setup.inputs.variables, setup.inputs.settings)) {
    context.listener.warn(warning);
    add_once(context.notes, warning);
  }
}

/// The servers that connections reached, with the one behind the relay in place of the relay.
std::vector<pq::Server> behind_relay(std::vector<pq::Server> servers, const pq::Server& routed) {
  const auto is_routed = [&](const pq::Server& server) { return server.started == routed.started; };
  std::replace_if(servers.begin(), servers.end(), is_routed, routed);
  return servers;
}

/// The server sleeps only while `commit_siblings` other transactions are open.
Duration commit_delay_of(const site::ServerUnderTest& server, const plan::PlannedCell& cell,
                         const RunSettings& setup) {
  results::Settings settings = setup.applied.in_effect;
  settings.insert(server.description().settings.begin(), server.description().settings.end());
  settings.insert({{"commit_delay", "0"},
                   {"commit_siblings", "5"},
                   {"fsync", "on"},
                   {"synchronous_commit", "on"}});
  const bool acts = settings["fsync"] != "off" && settings["synchronous_commit"] != "off" &&
                    cell.load.connections > to_integer(settings["commit_siblings"]);
  return std::chrono::microseconds(acts ? to_integer(settings["commit_delay"]).value_or(0) : 0);
}

/// The task's SQL and the values of -D, which the results hold anyway.
std::string own_words(const workloads::Task& task, const plan::Conditions& conditions) {
  std::string words;
  for (const workloads::SourceFile& file : task.source.describe().files) words += file.text + "\n";
  for (const auto& condition : conditions.values()) words += plan::to_text(condition.second) + "\n";
  return words;
}

/// The engine hid every doubtful word that the statement lacks. Names and a function's own words
/// can come back, now that there is time to ask for them.
void restore_known_words(std::vector<results::ErrorCount>& errors, db::Session& session,
                         const std::string& own) {
  std::optional<std::string> known;
  for (results::ErrorCount& error : errors) {
    std::optional<results::ServerText> original = std::exchange(error.original, std::nullopt);
    if (!original) continue;
    const std::string hidden = results::without_values(*original);
    if (hidden == one_line(original->text)) continue;
    if (!known) known = " " + own + db::known_words(session);
    original->known += *known;
    error.message.replace(error.message.size() - hidden.size(), hidden.size(),
                          results::without_values(*original));
  }
}

/// Each is "name = value". A script may fill a setting that takes any text from the user's rows.
std::string list_changes(Strings changes, const std::string& known) {
  for (std::string& change : changes) {
    const std::string name = change.substr(0, change.find(' '));
    if (contains(name, '.') || name == "application_name" || name == "search_path")
      change = results::only_known_words(change, known + name);
  }
  return join(changes, ", ");
}

std::optional<results::Measurement> run_foreign(const Context& context,
                                                const plan::PlannedCell& cell,
                                                const RunSettings& setup,
                                                observe::StandbyWatch* standbys) {
  results::Settings settings = setup.applied.session;
  settings.insert(setup.applied.at_connection.begin(), setup.applied.at_connection.end());
  settings["default_transaction_isolation"] = plan::isolation_words(setup.inputs.isolation);
  const auto launch = [&](const observe::Period& period) {
    context.prepared.database->observer.launch(period);
    if (standbys != nullptr) standbys->launch(period);
  };
  std::optional<results::Measurement> measurement = context.job.processes->make_run(
      {context, cell, setup.is_first_run, settings, setup.applied.in_effect,
       commit_delay_of(context.prepared.server, cell, setup), launch});
  if (measurement && standbys != nullptr) standbys->halt();
  return measurement;
}

/// Fresh connections for each run carry no caches or settings over from another cell.
engine::RunResult run_load(const Context& context, const plan::PlannedCell& cell,
                           const RunSettings& setup, observe::StandbyWatch* standbys,
                           RunRecovery& recovery) {
  if (auto foreign = run_foreign(context, cell, setup, standbys)) return {std::move(*foreign)};
  SharedDatabase& database = *context.prepared.database;
  site::ServerUnderTest& server = context.prepared.server;
  const workloads::Task& task = context.job.tasks[cell.task];
  results::Settings settings = setup.applied.session;
  settings.insert(setup.inputs.settings.begin(), setup.inputs.settings.end());
  const bool has_pooler = cell.conditions.integer(plan::pool_size_axis).has_value();
  const std::string application = has_pooler ? "" : name_for_sampling(context, cell.load, settings);
  if (!context.job.options.keeps_servers_level)
    settings["default_transaction_isolation"] = plan::isolation_words(setup.inputs.isolation);
  results::Settings carried = settings;
  std::optional<RunPooler> pooler;
  if (has_pooler) pooler.emplace(server, cell, carried, context.stop);
  const db::Target target =
      with_settings(pooler ? pooler->target() : server.load_target(), setup, settings);
  RunOrder order{task.source,
                 setup.inputs.variables,
                 cell.load,
                 {target.keywords(), {carried.begin(), carried.end()}, target.pooling()},
                 cell.conditions.duration(plan::rtt_axis),
                 setup.seed,
                 context.job.options.per_statement,
                 setup.log};
  const std::unique_ptr<OtherShares> others = context.job.processes->divide(order, context.stop);
  std::optional<LoadShare> own;
  own.emplace(
      task, order, [&]() -> const db::Route& { return pooler ? pooler->route() : server.route(); },
      context.stop);
  std::vector<int> backends = own->backends();
  others->connect(backends);
  if (pooler) {
    pooler->check(own->statements());
    pooler->reset_statistics();
    backends = pooler->backends();
  }
  const Parties parties(own->statements(), own->timed().trails(), backends);
  RunEvents events(context.job, cell.conditions,
                   setting_of_events(server.target(), order, setup, settings, parties), *own,
                   server.cluster(), context.stop);

  observe::Observer& observer = database.observer;
  const SamplerGuard guard{observer};
  observe::ObservedRun subject = subject_of(task, cell, backends);
  subject.application = application;
  subject.identify = parties;
  subject.commit_delay = commit_delay_of(server, cell, setup);
  observer.prepare(std::move(subject));
  engine::RunOptions hooks;
  hooks.on_ready = [&] { others->start(); };
  hooks.on_launch = [&](const engine::Window& window) {
    const observe::Period period{window.start, window.end(), window.interval};
    observer.launch(period);
    events.launch(window.start);
    if (pooler) pooler->launch(window);
    if (standbys != nullptr) standbys->launch(period);
  };
  if (const std::optional<Duration> interval = context.listener.progress_interval()) {
    hooks.progress_interval = *interval;
    hooks.on_progress = [&](const auto& figures) { context.listener.run_goes_on(figures); };
  }
  if (engine::TransactionObserver* const own_observer = context.listener.transaction_observer())
    hooks.observers.push_back(own_observer);
  events.steer(hooks);
  SimulatedDisk disk(server, cell.conditions, setup.applied.in_effect);
  const auto halt = [&] {
    observer.halt();
    events.halt();
  };
  engine::RunResult result = own->run(hooks, halt);
  others->await_end(result);
  if (!result.failure) events.await_end();
  halt();
  if (standbys != nullptr) standbys->halt();
  disk.finish(result.measurement);
  others->finish(result);
  if (pooler) pooler->finish(result);
  if (const Strings changed = task.source.built_in ? Strings() : own->changed_settings();
      !changed.empty()) {
    result.measurement.notes.push_back(
        fmt::format("The script, or a function that it calls, changed the cell's settings: a "
                    "connection ended the run with {}.",
                    list_changes(changed, own_words(task, cell.conditions))));
  }
  if (cell.load.connects_each_time && !result.failure) results::add(backends, own->backends());
  own.reset();
  pooler.reset();
  context.stop.throw_if_requested();
  events.finish(result.measurement);
  recovery.after_run(result, order.round_trip > Duration::zero() && !has_pooler
                                 ? behind_relay(result.servers, server.routed_server())
                                 : result.servers);
  result.measurement.run.server = context.prepared.servers.name(recovery.servers());
  if (!recovery.counters_hold()) return result;
  const bool exited = server.load_target().pooling() == pq::Pooling::none &&
                      db::await_exit(database.admin.session(), backends, std::chrono::seconds(5));
  observer.finish(result.measurement.run, exited);
  return result;
}

/// Zero unless pgconc and one server on this machine are all that the run should need.
int local_backend(const Context& context, const plan::PlannedCell& cell) {
  site::ServerUnderTest& server = context.prepared.server;
  const bool is_local =
      server.cluster() != nullptr ||
      (server.target().is_on_this_machine() && server.load_target().pooling() == pq::Pooling::none);
  return is_local && context.job.options.watches_machine &&
                 !context.job.processes->has_launcher() && !plan::has_failure(cell.conditions)
             ? server.session().backend().pid
             : 0;
}

results::Measurement set_up_run_and_check(const Context& context, const plan::PlannedCell& cell,
                                          RunSettings& setup, observe::StandbyWatch* standbys) {
  const workloads::Task& task = context.job.tasks[cell.task];
  SharedDatabase& database = *context.prepared.database;
  const bool unlogged = cell.conditions.is_on(plan::unlogged_axis);
  const bool is_copy = context.job.options.private_copy;
  try {
    database.tables.prepare(task, setup.inputs.variables, setup.seed, unlogged && !is_copy);
    if (const std::string sql = plan::sql_to_try(cell.conditions); !sql.empty())
      database.tables.try_change(task, sql);
  } catch (const db::SqlError& error) {
    throw RunError(db::without_values(
        error, own_words(task, cell.conditions) + db::known_words(database.admin.session())));
  }
  if (unlogged && is_copy) lab::make_all_unlogged(database.admin.session());
  if (setup.is_first_run) warn_of_types(context, cell, setup);
  UserDataGuard& guard = database.tables.guard();
  guard.before_load(cell, setup.inputs, TaskTables::are_new_for_each_run(task));
  context.prepared.configurator.settle();
  RunRecovery recovery(database.admin.session(), database.failovers, context.notes,
                       risks_of(context.prepared.server, task, setup.applied.in_effect),
                       plan::has_failure(cell.conditions));
  database.other_processes.start(local_backend(context, cell));
  results::Measurement measurement = run_load(context, cell, setup, standbys, recovery).measurement;
  database.other_processes.finish(measurement.run);
  restore_known_words(measurement.errors, database.admin.session(),
                      own_words(task, cell.conditions));
  setup.inputs.counters = measurement.run.overall();
  workloads::CheckResults checked = guard.after_load(cell, setup.inputs, measurement.notes);
  measurement.checks = std::move(checked.checks);
  measurement.run.anomalies = checked.anomalies;
  task.driver.after_run(database.admin.session(), context.job.options.schema, measurement);
  measurement.run.observed.add_blocking(measurement.deadlocks);
  results::measure_events(measurement);
  recovery.after_checks(measurement);
  return measurement;
}

/// A standby that is lost changes what a commit costs, or makes it wait for ever.
results::Measurement beside_standbys(const Context& context, const plan::PlannedCell& cell,
                                     RunSettings& setup) {
  SharedDatabase& database = *context.prepared.database;
  const Strings present = observe::standby_names(database.admin.session());
  for (const std::string& name : database.failovers.standbys()) {
    if (!contains(present, name) && context.job.options.needs_standbys)
      throw RunError(fmt::format("the standby '{}' is not streaming", name));
  }
  Stop stop;
  const Stop::Callback pass_on(context.stop, [&] { stop.request(); });
  // A failure that was asked for takes the standbys with it.
  const bool is_planned = plan::has_failure(cell.conditions);
  const bool may_go = is_planned || !context.job.options.needs_standbys;
  observe::StandbyWatch watch(
      database.admin.target(), may_go ? std::function<void()>() : [&] { stop.request(); });
  results::Measurement measurement;
  try {
    measurement =
        set_up_run_and_check({context.job, context.prepared, stop, context.listener, context.notes},
                             cell, setup, &watch);
  } catch (const Interrupted&) {
    context.stop.throw_if_requested();
  }
  if (const std::optional<std::string> loss = watch.loss(); loss && !is_planned) {
    if (!may_go) throw RunError(*loss);
    measurement.notes.push_back("During the run " + *loss + ".");
  }
  watch.finish(measurement.run.observed, measurement.run.timeline, context.notes);
  return measurement;
}

}  // namespace

Measured measure(const Context& context, const plan::PlannedCell& cell,
                 const results::Cell& so_far) {
  SharedDatabase& database = *context.prepared.database;
  site::ServerUnderTest& server = context.prepared.server;
  if (server.cluster() != nullptr && server.cluster()->adopt_promoted(context.stop)) {
    server.recover();
    database.failovers.start_anew();
  }
  server.recover();
  database.admin.recover();
  database.failovers.look();
  if (database.failovers.any()) check_standbys(context.job, server);
  RunSettings setup{context.prepared.configurator.apply(cell.conditions),
                    {workloads::variables_of(cell.conditions),
                     {},
                     so_far.isolation,
                     database.tables.settings_for(context.job.tasks[cell.task])},
                    seed_for(context.job, cell, so_far.runs.size()),
                    so_far.runs.empty()};
  setup.log = log_for(context.job, cell, so_far.runs.size());
  add_cells_settings(setup, context.job.options.schema);
  server.renew_copy();
  const bool has_standbys =
      !database.failovers.standbys().empty() || cell.conditions.integer(plan::replicas_axis) > 0;
  results::Settings settings = setup.applied.session;
  settings.insert(setup.inputs.settings.begin(), setup.inputs.settings.end());
  Measured measured{
      {}, setup.applied.in_effect, with_settings(server.load_target(), setup, settings)};
  watch_cluster(server, context.stop, context.notes, [&](const Stop& stop) {
    const Context watched{context.job, context.prepared, stop, context.listener, context.notes};
    measured.measurement = has_standbys ? beside_standbys(watched, cell, setup)
                                        : set_up_run_and_check(watched, cell, setup, nullptr);
  });
  if (server.cluster() != nullptr) return measured;
  results::Settings changed =
      changed_settings(server, measured.settings, measured.measurement.notes);
  // A change that came later holds for only some of the cell's runs.
  if (so_far.runs.empty()) measured.settings.merge(changed);
  return measured;
}

}  // namespace pgconc::bench
