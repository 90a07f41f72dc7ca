#pragma once

#include "pgconc/results/anomalies.hpp"
#include "pgconc/workloads/anomalies.hpp"

namespace pgconc::explore {

/// Plays scenarios on connections of its own, and on a table that `scenario_setup` made.
class Prober {
 public:
  /// `observer` resets the table and asks who is blocked. Throws `RunError`.
  Prober(const db::Target& target, db::Session& observer, const std::string& schema,
         const Stop& stop);
  /// Cancels any statement in progress.
  ~Prober();

  /// Throws `RunError` if there is no verdict, or `Interrupted`. It cannot be used after either.
  results::Probe probe(const workloads::Scenario& scenario, const std::string& isolation);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace pgconc::explore
