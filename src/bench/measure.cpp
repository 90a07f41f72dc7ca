#include "measure.hpp"

#include "pgconc/base/random.hpp"
#include "pgconc/db/server.hpp"
#include "pgconc/engine/engine.hpp"
#include "surroundings.hpp"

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

/// Fresh connections for each run carry no caches or settings over from another cell.
engine::RunResult run_trial(const Context& context, const plan::Cell& cell,
                            const workloads::Aftermath& terms, std::uint64_t seed) {
  Surroundings surroundings(context.site, cell.conditions, context.stop);
  engine::Endpoint endpoint{surroundings.target().keywords(),
                            {terms.settings.begin(), terms.settings.end()}};
  endpoint.settings.emplace_back("default_transaction_isolation",
                                 plan::isolation_words(terms.isolation));
  const auto workload =
      workloads::make_workload(context.job.tasks[cell.task], terms.variables, cell.load, seed);
  std::optional<engine::Trial> trial(std::in_place, *workload, cell.load, endpoint, context.stop);
  const std::vector<int> backends = trial->backend_pids();
  engine::RunOptions options;
  options.seed = ~seed;
  options.per_statement = context.job.options.per_statement;
  options.other_cpu_time = [&] { return surroundings.cpu_time(); };
  // A transaction that is merely far away should still finish.
  options.grace += 20 * surroundings.round_trip();
  observe::Observer& observer = context.observer;
  observer.prepare(subject_of(context.job.tasks[cell.task], cell, backends));
  options.on_launch = [&](const engine::Window& window) {
    observer.launch({window.start, window.end, window.interval});
  };
  surroundings.slow_down(cell.load.connections);
  engine::RunResult result = trial->run(options);
  observer.halt();
  surroundings.finish(result.measurement.run);
  trial.reset();
  context.stop.throw_if_requested();
  if (result.failure) throw RunError(*result.failure);
  const bool exited = db::await_exit(context.site.session(), backends, std::chrono::seconds(5));
  observer.finish(result.measurement.run, exited);
  return result;
}

}  // namespace

results::Measurement measure(const Context& context, const plan::Cell& cell, std::int64_t round) {
  const workloads::Task& task = context.job.tasks[cell.task];
  const std::uint64_t seed = Random::derive(context.job.options.seed, round);
  workloads::Aftermath aftermath{workloads::variables_of(cell.conditions),
                                 {},
                                 cell.conditions.text(plan::isolation_axis),
                                 context.tables.settings_for(task)};
  context.tables.prepare(task, aftermath.variables, seed);
  results::Measurement measurement = run_trial(context, cell, aftermath, seed).measurement;
  aftermath.counters = measurement.run.overall();
  workloads::Verdict verdict = workloads::run_checks(context.site.session(), task, aftermath);
  measurement.checks = std::move(verdict.checks);
  measurement.run.anomalies = verdict.anomalies;
  return measurement;
}

}  // namespace pgconc::bench
