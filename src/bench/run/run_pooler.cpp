#include "run_pooler.hpp"

namespace pgconc::bench {
namespace {

lab::PoolerOptions pooler_options(const plan::PlannedCell& cell, results::Settings& settings) {
  const bool keeps_sessions = cell.conditions.text(plan::pooler_axis) == "session";
  lab::PoolerOptions options{keeps_sessions ? pq::Pooling::session : pq::Pooling::transaction,
                             cell.conditions.integer(plan::pool_size_axis).value_or(1),
                             cell.load.connections};
  // In session mode PgBouncer resets a backend for each client.
  if (keeps_sessions) return options;
  options.settings.swap(settings);
  // It keeps these for each client itself, and would undo them.
  for (const char* name : {"application_name", "datestyle", "intervalstyle", "timezone",
                           "standard_conforming_strings"})
    settings.insert(options.settings.extract(name));
  return options;
}

}  // namespace

RunPooler::RunPooler(site::ServerUnderTest& server, const plan::PlannedCell& cell,
                     results::Settings& settings, const Stop& stop)
    : server_(server.first_server()),
      batch_size_(cell.load.batch_size),
      stop_(stop),
      pooler_(*server.cluster(), server.load_target(), pooler_options(cell, settings), stop) {}

const db::Route& RunPooler::route() {
  return route_.emplace(target(), db::Session(target(), &stop_));
}

const std::vector<int>& RunPooler::admit(const std::vector<engine::WorkloadStatement>& statements) {
  const auto lasts = [](const sql::Statement& part) {
    return part.outlasts_transaction || part.resets_settings;
  };
  for (const engine::WorkloadStatement& statement : statements) {
    if (target().pooling() != pq::Pooling::transaction || none_of(statement.parts, lasts)) continue;
    throw RunError(statement.location.with(
        "behind a pooler in transaction mode this would outlast its transaction, and pass to the "
        "pooler's other clients"));
  }
  waited_before_ = pooler_.time_in_queue();
  return pooler_.backends();
}

void RunPooler::launch(const engine::Window& window) {
  if (window.start == window.launch) return;
  warm_up_ = std::async(std::launch::async, [this, end = window.start] {
    if (halt_.sleep_until(end)) waited_before_ = pooler_.time_in_queue();
  });
}

void RunPooler::finish(engine::RunResult& result) {
  halt_.request();
  for (pq::Server& reached : result.servers) {
    reached.host = server_.host;
    reached.port = server_.port;
  }
  if (result.failure) return;
  if (warm_up_.valid()) warm_up_.get();
  results::Run& run = result.measurement.run;
  const std::int64_t transactions = (run.ended() + run.drain.ended()) / batch_size_;
  if (transactions > 0) {
    run.pooler_wait_ms = to_milliseconds(pooler_.time_in_queue() - waited_before_) /
                         static_cast<double>(transactions);
  }
}

}  // namespace pgconc::bench
