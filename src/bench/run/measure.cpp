#include "measure.hpp"

#include <fmt/core.h>

#include <random>

#include "../server/setting_differences.hpp"
#include "load_share.hpp"
#include "parties.hpp"
#include "pgconc/base/random.hpp"
#include "pgconc/base/ticker.hpp"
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

/// The servers that connections reached, with the one behind the relay in place of the relay.
std::vector<pq::Server> behind_relay(std::vector<pq::Server> servers, const pq::Server& routed) {
  const auto is_routed = [&](const pq::Server& server) { return server.started == routed.started; };
  std::replace_if(servers.begin(), servers.end(), is_routed, routed);
  return servers;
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

/// One run of a cell: set-up, load and checks.
class CellRun {
 public:
  CellRun(const Context& outer, const plan::PlannedCell& cell, const results::Cell& so_far)
      : outer_stop_(outer.stop),
        context_{outer.job, outer.prepared, stop_, outer.listener, outer.notes},
        cell_(cell),
        number_(so_far.runs.size()),
        applied_(outer.prepared.configurator.apply(cell.conditions)),
        inputs_{workloads::variables_of(cell.conditions),
                {},
                so_far.isolation,
                database_.tables.settings_for(task_)} {
    // Checks see the tables as the workload did, but may take longer than it was allowed to.
    for (auto& [name, value] : applied_.session) {
      // A task must not find someone else's tables in place of its own.
      if (name == "search_path" && inputs_.settings.count(name) > 0)
        value = db::path_with(options_.schema, value);
      if (!ends_with(name, "_timeout")) inputs_.settings[name] = value;
    }
    settings_ = applied_.session;
    settings_.insert(inputs_.settings.begin(), inputs_.settings.end());
  }

  Measured measure() {
    server_.renew_copy();
    Measured measured{{}, applied_.in_effect, with_settings(server_.load_target(), settings_)};
    measured.measurement = server_.cluster() != nullptr ? beside_cluster() : beside_standbys();
    if (server_.cluster() != nullptr) return measured;
    results::Settings changed =
        changed_settings(server_, measured.settings, measured.measurement.notes);
    // A change that came later holds for only some of the cell's runs.
    if (number_ == 0) measured.settings.merge(changed);
    return measured;
  }

 private:
  /// Stops once the throwaway server is down for good, and throws the cause from its log. The cause
  /// of a crash that it survives becomes a note.
  results::Measurement beside_cluster() {
    const std::int64_t generation = server_.session().generation();
    results::Measurement measurement;
    std::exception_ptr failure;
    try {
      const Ticker watch(std::chrono::milliseconds(100), [&] {
        if (server_.cluster()->lasting_failure()) stop_.request();
      });
      measurement = beside_standbys();
    } catch (const std::runtime_error&) {
      outer_stop_.throw_if_requested();
      failure = std::current_exception();
    }
    try {
      // It throws the cause if the server does not come back.
      if (failure) server_.session().recover();
    } catch (const db::SqlError&) {
      // The server is there.
    }
    if (server_.session().generation() != generation) {
      if (const std::string cause = server_.cluster()->logged_failures(); !cause.empty())
        add_once(context_.notes, "The throwaway server's log says: " + cause + ".");
    }
    if (failure) std::rethrow_exception(failure);
    return measurement;
  }

  /// A standby that is lost changes what a commit costs, or makes it wait for ever.
  results::Measurement beside_standbys() {
    const Strings& expected = database_.failovers.standbys();
    if (expected.empty() && cell_.conditions.integer(plan::replicas_axis) <= 0)
      return set_up_run_and_check();
    const Strings present = observe::standby_names(admin());
    for (const std::string& name : expected) {
      if (!contains(present, name) && options_.needs_standbys)
        throw RunError(fmt::format("the standby '{}' is not streaming", name));
    }
    // A failure that was asked for takes the standbys with it.
    const bool may_go = has_failure_ || !options_.needs_standbys;
    standbys_.emplace(
        database_.admin.target(), may_go ? std::function<void()>() : [&] { stop_.request(); });
    results::Measurement measurement;
    try {
      measurement = set_up_run_and_check();
    } catch (const Interrupted&) {
      if (outer_stop_.requested() || may_go || !standbys_->loss()) throw;
    }
    if (const std::optional<std::string> loss = standbys_->loss(); loss && !has_failure_) {
      if (!may_go) throw RunError(*loss);
      measurement.notes.push_back("During the run " + *loss + ".");
    }
    standbys_->finish(measurement.run.observed, measurement.run.timeline, context_.notes);
    standbys_.reset();
    return measurement;
  }

  results::Measurement set_up_run_and_check() {
    set_up();
    UserDataGuard& guard = database_.tables.guard();
    guard.before_load(cell_, inputs_, TaskTables::are_new_for_each_run(task_));
    context_.prepared.configurator.settle();
    RunRecovery recovery(database_, context_.notes, risks_of(server_, task_, in_force()),
                         has_failure_);
    database_.other_processes.start(local_backend());
    std::optional<results::Measurement> foreign = run_foreign();
    results::Measurement measurement = foreign ? std::move(*foreign) : run_load(recovery);
    database_.other_processes.finish(measurement.run);
    restore_known_words(measurement.errors, admin(), own_words());
    inputs_.counters = measurement.run.overall();
    workloads::CheckResults checked = guard.after_load(cell_, inputs_, measurement.notes);
    measurement.checks = std::move(checked.checks);
    measurement.run.anomalies = checked.anomalies;
    task_.driver.after_run(admin(), options_.schema, measurement);
    measurement.run.observed.add_blocking(measurement.deadlocks);
    results::measure_events(measurement);
    recovery.after_checks(measurement);
    return measurement;
  }

  void set_up() {
    const bool unlogged = cell_.conditions.is_on(plan::unlogged_axis);
    try {
      database_.tables.prepare(task_, inputs_.variables, seed(),
                               unlogged && !options_.private_copy);
      if (const std::string sql = plan::sql_to_try(cell_.conditions); !sql.empty())
        database_.tables.try_change(task_, sql);
    } catch (const db::SqlError& error) {
      throw RunError(db::without_values(error, own_words() + db::known_words(admin())));
    }
    if (unlogged && options_.private_copy) lab::make_all_unlogged(admin());
    // These need the tables, and must come before the load.
    if (number_ > 0 || cell_.load.protocol == plan::Protocol::simple) return;
    for (const std::string& warning :
         workloads::warnings_of_types(admin(), task_, inputs_.variables, inputs_.settings)) {
      context_.listener.warn(warning);
      add_once(context_.notes, warning);
    }
  }

  std::optional<results::Measurement> run_foreign() {
    results::Settings settings = applied_.session;
    settings.insert(applied_.at_connection.begin(), applied_.at_connection.end());
    settings["default_transaction_isolation"] = plan::isolation_words(inputs_.isolation);
    std::optional<results::Measurement> measurement = job_.processes->make_run(
        {context_, cell_, number_ == 0, settings, applied_.in_effect, commit_delay(),
         [&](const observe::Period& period) { launch_observers(period); }});
    if (measurement && standbys_) standbys_->halt();
    return measurement;
  }

  /// Fresh connections for each run carry no caches or settings over from another cell.
  results::Measurement run_load(RunRecovery& recovery) {
    results::Settings settings = settings_;
    const bool has_pooler = cell_.conditions.integer(plan::pool_size_axis).has_value();
    const std::string application = has_pooler ? "" : name_for_sampling(settings);
    if (!options_.keeps_servers_level)
      settings["default_transaction_isolation"] = plan::isolation_words(inputs_.isolation);
    results::Settings carried = settings;
    std::optional<RunPooler> pooler;
    if (has_pooler) pooler.emplace(server_, cell_, carried, stop_);
    const db::Target target =
        with_settings(pooler ? pooler->target() : server_.load_target(), settings);
    RunOrder order{task_.source,
                   inputs_.variables,
                   cell_.load,
                   {target.keywords(), {carried.begin(), carried.end()}, target.pooling()},
                   cell_.conditions.duration(plan::rtt_axis),
                   seed(),
                   options_.per_statement,
                   log()};
    const std::unique_ptr<OtherShares> others = job_.processes->divide(order, stop_);
    const auto route = [&]() -> const db::Route& {
      return pooler ? pooler->route() : server_.route();
    };
    std::optional<LoadShare> own(std::in_place, task_, order, route, stop_);
    std::vector<int> backends = own->backends();
    others->connect(backends);
    if (pooler) backends = pooler->admit(own->statements());
    const observe::Identify identify =
        party_finder(own->statements(), own->timed().trails(), backends);
    RunEvents events(job_, cell_.conditions, setting_of_events(order, settings, identify), *own,
                     server_.cluster(), stop_);

    observe::Observer& observer = database_.observer;
    const SamplerGuard guard{observer};
    observer.prepare({backends, task_sql(),
                      cell_.load.limits.duration ||
                          cell_.conditions.text(plan::isolation_axis) == "serializable",
                      application, identify, commit_delay()});
    engine::RunOptions hooks = listeners_hooks();
    hooks.on_ready = [&] { others->start(); };
    hooks.on_launch = [&](const engine::Window& window) {
      launch_observers({window.start, window.end(), window.interval});
      events.launch(window.start);
      if (pooler) pooler->launch(window);
    };
    events.steer(hooks);
    SimulatedDisk disk(server_, cell_.conditions, applied_.in_effect);
    const auto halt = [&] {
      observer.halt();
      events.halt();
    };
    engine::RunResult result = own->run(hooks, halt);
    results::Measurement& measurement = result.measurement;
    others->await_end(result);
    if (!result.failure) events.await_end();
    halt();
    if (standbys_) standbys_->halt();
    disk.finish(measurement);
    others->finish(result);
    if (pooler) pooler->finish(result);
    if (const Strings changed = task_.source.built_in ? Strings() : own->changed_settings();
        !changed.empty()) {
      measurement.notes.push_back(
          fmt::format("The script, or a function that it calls, changed the cell's settings: a "
                      "connection ended the run with {}.",
                      list_changes(changed, own_words())));
    }
    if (cell_.load.connects_each_time && !result.failure) results::add(backends, own->backends());
    own.reset();
    pooler.reset();
    stop_.throw_if_requested();
    events.finish(measurement);
    recovery.after_run(result, order.round_trip > Duration::zero() && !has_pooler
                                   ? behind_relay(result.servers, server_.routed_server())
                                   : result.servers);
    measurement.run.server = context_.prepared.servers.name(recovery.servers());
    if (recovery.counters_hold()) {
      observer.finish(measurement.run,
                      server_.load_target().pooling() == pq::Pooling::none &&
                          db::await_exit(admin(), backends, std::chrono::seconds(5)));
    }
    return std::move(measurement);
  }

  void launch_observers(const observe::Period& period) {
    database_.observer.launch(period);
    if (standbys_) standbys_->launch(period);
  }

  engine::RunOptions listeners_hooks() const {
    Listener& listener = context_.listener;
    engine::RunOptions hooks;
    if (const std::optional<Duration> interval = listener.progress_interval()) {
      hooks.progress_interval = *interval;
      hooks.on_progress = [&listener](const auto& figures) { listener.run_goes_on(figures); };
    }
    if (engine::TransactionObserver* const observer = listener.transaction_observer())
      hooks.observers.push_back(observer);
    return hooks;
  }

  /// With --connect, and behind a pooler in transaction mode, the load has no lasting backends. So
  /// each of its transactions takes a name by which the sampler knows it. Empty if there is no
  /// need.
  std::string name_for_sampling(results::Settings& settings) const {
    const bool keeps_backends = !cell_.load.connects_each_time &&
                                server_.load_target().pooling() != pq::Pooling::transaction;
    if (keeps_backends || database_.admin.target().pooling() == pq::Pooling::transaction ||
        options_.sample_interval == Duration::zero())
      return {};
    const std::string name = fmt::format("pgconc {:08x}", std::random_device()());
    return settings.emplace("application_name", name).first->second;
  }

  /// RESET returns to the values that came with the connection, so all of the cell's do. A pooler
  /// takes none, and the engine sees to them there.
  db::Target with_settings(const db::Target& plain, const results::Settings& settings) const {
    db::Target target = applied_.with_options(plain);
    if (target.pooling() != pq::Pooling::none) return target;
    for (const auto& [name, value] : settings) {
      // libpq always sends a name, which the server prefers to an option.
      name == "application_name" ? target.set(name, value) : target.add_option(name, value);
    }
    return target;
  }

  /// A migration has the cell's settings, but runs at the server's usual level, and is no load.
  EventSetting setting_of_events(const RunOrder& order, results::Settings settings,
                                 const observe::Identify& identify) const {
    settings["default_transaction_isolation"] = "read committed";
    settings["application_name"] = "pgconc event";
    const Duration length = order.load.limits.duration.value_or(Duration::zero());
    const Duration patience = std::max<Duration>(std::chrono::minutes(1), 2 * length);
    const db::Target target = with_settings(server_.target(), settings);
    return {target, settings, order.variables, order.seed, patience, identify};
  }

  /// Cells get the same inputs in the same round, but not on tables that outlive a run: there the
  /// second would find its rows cached, and moved to wherever the first had updated them.
  std::uint64_t seed() const {
    const std::uint64_t seed = Random::derive(options_.seed, number_);
    if (options_.private_copy || TaskTables::are_new_for_each_run(task_)) return seed;
    return Random::derive(seed, &cell_ - job_.plan.cells.data());
  }

  std::optional<TransactionLogOptions> log() const {
    std::optional<TransactionLogOptions> log = options_.log;
    if (log && (job_.plan.cells.size() > 1 || options_.repetitions > 1 || job_.is_open_ended()))
      log->suffix = fmt::format(".cell{}.run{}", &cell_ - job_.plan.cells.data() + 1, number_ + 1);
    return log;
  }

  /// The cell's settings, and those of the server's that are not the defaults.
  results::Settings in_force() const {
    results::Settings settings = applied_.in_effect;
    settings.insert(server_.description().settings.begin(), server_.description().settings.end());
    return settings;
  }

  /// The server sleeps only while `commit_siblings` other transactions are open.
  Duration commit_delay() const {
    results::Settings settings = in_force();
    const bool acts = settings["fsync"] != "off" && settings["synchronous_commit"] != "off" &&
                      cell_.load.connections > to_integer(settings["commit_siblings"]).value_or(5);
    return std::chrono::microseconds(acts ? to_integer(settings["commit_delay"]).value_or(0) : 0);
  }

  /// Zero unless pgconc and one server on this machine are all that the run should need.
  int local_backend() const {
    const bool is_local =
        server_.cluster() != nullptr || (server_.target().is_on_this_machine() &&
                                         server_.load_target().pooling() == pq::Pooling::none);
    const bool is_alone = !job_.processes->has_launcher() && !has_failure_;
    return is_local && is_alone && options_.watches_machine ? server_.session().backend().pid : 0;
  }

  std::string task_sql() const {
    std::string sql;
    for (const workloads::WeightedFile& script : task_.source.scripts)
      sql += script.file.text + "\n";
    return task_.source.setup ? sql + task_.source.setup->text : sql;
  }

  /// The task's SQL and the values of -D, which the results hold anyway.
  std::string own_words() const {
    std::string words;
    for (const workloads::SourceFile& file : task_.source.describe().files)
      words += file.text + "\n";
    for (const auto& condition : cell_.conditions.values())
      words += plan::to_text(condition.second) + "\n";
    return words;
  }

  db::Session& admin() const { return database_.admin.session(); }

  const Stop& outer_stop_;
  Stop stop_;  ///< also comes with the loss of the cluster, or of a standby
  Stop::Callback pass_on_{outer_stop_, [this] { stop_.request(); }};
  Context context_;
  const plan::PlannedCell& cell_;
  const Job& job_ = context_.job;
  const Options& options_ = job_.options;
  const workloads::Task& task_ = job_.tasks[cell_.task];
  site::ServerUnderTest& server_ = context_.prepared.server;
  SharedDatabase& database_ = *context_.prepared.database;
  bool has_failure_ = plan::has_failure(cell_.conditions);
  std::size_t number_;  ///< among the cell's runs, from 0
  site::Configurator::Applied applied_;
  workloads::CheckInputs inputs_;
  results::Settings settings_;  ///< of the load's sessions
  std::optional<observe::StandbyWatch> standbys_;
};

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
  return CellRun(context, cell, so_far).measure();
}

}  // namespace pgconc::bench
