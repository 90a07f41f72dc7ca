#include "load_share.hpp"
#include "pgconc/bench/bench.hpp"

namespace pgconc::bench {

void LoadProcesses::reserve(const Job& job) {
  std::int64_t threads = 0;
  std::int64_t relayed = 0;
  for (const plan::PlannedCell& cell : job.plan.cells) {
    if (!cell.skip_reason.empty()) continue;
    threads = std::max(threads, cell.load.threads);
    if (cell.conditions.duration(plan::rtt_axis) > Duration::zero())
      relayed = std::max(relayed, cell.load.connections);
  }
  engine::reserve_resources(threads, job.most_connections(), relayed);
}

std::unique_ptr<OtherShares> LoadProcesses::divide(RunOrder& /*order*/, const Stop& /*stop*/) {
  return std::make_unique<OtherShares>();
}

}  // namespace pgconc::bench
