#include "load_share.hpp"

namespace pgconc::bench {

db::Target target_of(const db::Target::Keywords& keywords) {
  db::Target target;
  for (const auto& [keyword, value] : keywords) target.set(keyword, value);
  return target;
}

LoadShare::LoadShare(const workloads::Task& task, const RunOrder& order,
                     const std::function<const db::Route&()>& route, const Stop& stop)
    : order_(order) {
  pq::set_reconnection_bound(order.load.limits.reconnect_wait);
  engine::Endpoint endpoint = order.endpoint;
  if (order.round_trip > Duration::zero()) {
    network_.emplace(route(), order.round_trip, stop);
    endpoint.keywords = network_->relayed(target_of(endpoint.keywords)).keywords();
    // The relay delays only the connections that are open when the run starts.
    endpoint.reconnects = false;
  }
  workload_ = task.driver.make_workload(task, order.variables, order.load, order.seed);
  timed_.emplace(*workload_, order.load, std::move(endpoint), stop);
}

engine::RunResult LoadShare::run(engine::RunOptions hooks,
                                 const std::function<void()>& on_failure) {
  hooks.seed = ~order_.seed;
  hooks.per_statement = order_.per_statement;
  hooks.grace = order_.grace();
  if (network_) {
    hooks.other_cpu_time = [&] { return network_->cpu_time(); };
    network_->slow_down(order_.load.connections);
  }
  std::unique_ptr<engine::TransactionObserver> log;
  if (order_.log) {
    log = make_log_writer(*order_.log, order_.load, order_.seed + order_.load.share.rank);
    hooks.observers.insert(hooks.observers.begin(), log.get());
  }
  engine::RunResult result = timed_->run(hooks);
  if (network_) network_->finish(result.measurement.run);
  if (result.failure && on_failure) on_failure();
  if (result.failure) timed_.reset();
  return result;
}

}  // namespace pgconc::bench
