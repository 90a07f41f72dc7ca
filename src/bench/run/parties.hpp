#pragma once

#include "pgconc/engine/trail.hpp"
#include "pgconc/observe/observe.hpp"

namespace pgconc::bench {

/// Names the script and line of the backends of a run. `backends` are all the load's, other ranks'
/// too. The rest must outlast its use.
observe::Identify party_finder(const std::vector<engine::WorkloadStatement>& statements,
                               const engine::Trails& trails, std::vector<int> backends);

}  // namespace pgconc::bench
