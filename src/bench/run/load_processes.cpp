#include "load_share.hpp"
#include "pgconc/bench/bench.hpp"

namespace pgconc::bench {

void LoadProcesses::reserve(const Job& job) {
  engine::reserve_resources(job.most_threads(), job.most_connections(),
                            job.most_relayed_connections());
}

std::unique_ptr<OtherShares> LoadProcesses::divide(RunOrder& /*order*/, const Stop& /*stop*/) {
  return std::make_unique<OtherShares>();
}

}  // namespace pgconc::bench
