#pragma once

#include "pgconc/bench/bench.hpp"

namespace pgconc::bench {

/// `cells` in the order in which they run in a round, so that none always inherits the vacuum and
/// checkpoints of the same other. It depends on the job's seed and the round alone. Cells that
/// share something which is slow to switch stay together.
std::vector<std::size_t> run_order(const Job& job, std::vector<std::size_t> cells,
                                   std::int64_t round);

}  // namespace pgconc::bench
