#include "pgconc/bench/bench.hpp"

#include "schedule/rounds.hpp"

namespace pgconc::bench {
namespace {

using results::Status;

using ScaleStage = std::vector<std::size_t>;

/// Interleaving cells of different scales would load their large tables anew for every run, so
/// each further scale is a stage of its own.
std::vector<ScaleStage> stages_of(const Job& job) {
  std::vector<ScaleStage> stages(1);
  std::map<plan::AxisValue, std::size_t> by_scale;
  for (std::size_t i = 0; i < job.plan.cells.size(); ++i) {
    const plan::PlannedCell& cell = job.plan.cells[i];
    const std::size_t stage =
        job.tasks[cell.task].source.large_tables != nullptr
            ? by_scale.emplace(cell.conditions["scale"], by_scale.size()).first->second
            : 0;
    stages.resize(std::max(stages.size(), stage + 1));
    stages[stage].push_back(i);
  }
  return stages;
}

}  // namespace

void run(Job& job, site::ServersUnderTest& servers, const Stop& stop, Listener& listener,
         results::Results& results) {
  for (const site::ServerUnderTest& server : servers) {
    results.targets.push_back(server.description());
    for (const std::string& warning : server.warnings()) add_once(results.notes, warning);
  }
  results::add(results.notes, job.processes->warnings(job));
  for (const site::ServerUnderTest& server : servers)
    job.processes->check_reach(server.load_target(), stop);
  job.processes->reserve(job);
  std::deque<PreparedServer> prepared_servers =
      prepare_servers(job, servers, stop, listener, results);
  for (const PreparedServer& prepared : prepared_servers)
    prepared.database->tables.guard().before_job(prepared.server);
  Rounds rounds(job, prepared_servers, stop, listener, results);
  bool finished = true;
  for (const ScaleStage& stage : stages_of(job)) {
    finished = finished && job.strategy->run(job, stage, rounds, results);
    finished = rounds.check_large_tables(finished);
  }
  job.processes->conclude(results);
  results.complete = finished && none_of(results.cells, [](const results::Cell& cell) {
                       return cell.status == Status::failed;
                     });
  for (const PreparedServer& prepared : prepared_servers) {
    site::ServerUnderTest& server = prepared.server;
    if (job.options.keep_schema || job.options.private_copy || server.cluster() != nullptr ||
        &server != &prepared.database->admin)
      continue;
    prepared.database->tables.remove(results.notes);
  }
}

}  // namespace pgconc::bench
